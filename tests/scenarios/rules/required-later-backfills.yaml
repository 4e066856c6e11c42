about: A later job with a required node is bound only by the reservation, and may end in time.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, allow_required_node: true}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 3}, priority: 5, time_limit: 100}
  - {time: 1, type: job.submitted, job: r, resources: {gpu: 4}, required_node: n1}
  - {time: 2, type: job.submitted, job: s, resources: {gpu: 1}, time_limit: 5, required_node: n1}
expect:
  - {at: 2, running: {a: 1, s: 1}, reserved: {r: [n1]}, start_by: {r: 100}}
  - {at: 100, running: {r: 1}}
