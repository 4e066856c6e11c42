about: 'The node goes: the job is parked, and starts on its return.'
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, allow_required_node: true}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}, priority: 5}
  - {time: 2, type: job.submitted, job: r, resources: {gpu: 4}, required_node: n1}
  - {time: 5, type: node.removed, node: n1}
  - {time: 10, type: node.set, node: n1, resources: {gpu: 4}}
expect:
  - {at: 5, running: {}, reserved: {}}
  - {at: 10, running: {r: 1}}
