about: A required node waits for min_runtime.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, min_runtime: 100, allow_required_node: true}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}}
  - {time: 5, type: job.submitted, job: r, resources: {gpu: 2}, required_node: n1}
expect:
  - {at: 99, running: {a: 1}, reserved: {r: [n1]}}
  - {at: 100, running: {r: 1}}
preempted: [a]
