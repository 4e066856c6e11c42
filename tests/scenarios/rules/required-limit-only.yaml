about: A required node kept out by a limit alone holds no node.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: sys, limit: {gpu: 2}, allow_required_node: true}
  - {time: 0, type: job.submitted, job: r1, resources: {gpu: 2}, queue: sys, required_node: n1}
  - {time: 1, type: job.submitted, job: r2, resources: {gpu: 2}, queue: sys, required_node: n1}
  - {time: 2, type: job.submitted, job: x, resources: {gpu: 2}}
  - {time: 10, type: job.cancelled, job: r1}
expect:
  - {at: 2, running: {r1: 1, x: 1}, reserved: {r2: []}}
  - {at: 10, running: {r2: 1, x: 1}, reserved: {}}
