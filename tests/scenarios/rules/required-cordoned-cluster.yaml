about: A required node starts and evicts on the only node, cordoned.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, allow_required_node: true}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}}
  - {time: 1, type: node.cordoned, node: n1}
  - {time: 2, type: job.submitted, job: r, resources: {gpu: 4}, required_node: n1}
expect:
  - {at: 2, running: {r: 1}, reserved: {}}
preempted: [a]
