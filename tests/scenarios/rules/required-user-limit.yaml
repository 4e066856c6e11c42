about: A required job held back by its user limit blocks nobody.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, user_limit: {gpu: 2}, allow_required_node: true}
  - {time: 0, type: job.submitted, job: r1, resources: {gpu: 2}, required_node: n1, user: ann}
  - {time: 1, type: job.submitted, job: r2, resources: {gpu: 2}, required_node: n1, user: ann}
  - {time: 2, type: job.submitted, job: x, resources: {gpu: 2}, user: bob}
expect:
  - {at: 2, running: {r1: 1, x: 1}, reserved: {}}
