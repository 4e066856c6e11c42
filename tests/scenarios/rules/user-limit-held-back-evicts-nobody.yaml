about: A job held back by its user limit is treated as parked, and evicts nobody.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: default, user_limit: {gpu: 4}}
  - {time: 0, type: job.submitted, job: low, resources: {gpu: 4}, user: ann}
  - {time: 1, type: job.submitted, job: high, resources: {gpu: 4}, priority: 5, user: ann}
expect:
  - {at: 400, running: {low: 1}, reserved: {}}
