about: A reclaimed job that is entitled with its victim gone evicts it.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {type: queue.set, queue: b, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: hi, resources: {gpu: 4}, queue: b, priority: 5}
  - {time: 1, type: job.submitted, job: lo, resources: {gpu: 4}, queue: b}
  - {time: 5, type: job.submitted, job: a1, resources: {gpu: 4}, queue: a, selector: {n: n1}}
expect:
  - {at: 500, running: {a1: 1, hi: 1}}
preempted: [hi, lo]
