about: A victim on a cordoned node frees a limit.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {type: queue.set, queue: default, limit: {gpu: 4}}
  - {time: 0, type: job.submitted, job: lo, resources: {gpu: 4}, selector: {n: n1}}
  - {time: 1, type: node.cordoned, node: n1}
  - {time: 5, type: job.submitted, job: h, resources: {gpu: 4}, priority: 5}
expect:
  - {at: 5, running: {h: 1}}
preempted: [lo]
