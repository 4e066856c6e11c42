about: A required node shrinks no higher priority of its queue.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, allow_required_node: true}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 4, min_count: 1, elastic: true, priority: 5}
  - {time: 5, type: job.submitted, job: r, resources: {gpu: 1}, required_node: n1}
expect:
  - {at: 5, running: {e: 4}, reserved: {r: [n1]}}
