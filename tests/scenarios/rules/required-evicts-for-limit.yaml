about: A required node evicts on another node to fit under a limit.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {type: queue.set, queue: default, limit: {gpu: 4}, allow_required_node: true}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}, selector: {n: n2}}
  - {time: 1, type: job.submitted, job: r, resources: {gpu: 2}, required_node: n1}
expect:
  - {at: 1, running: {r: 1}}
preempted: [a]
