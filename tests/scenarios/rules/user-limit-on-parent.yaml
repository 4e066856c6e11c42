about: The user limit of a parent spans its children.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: org, user_limit: {gpu: 4}}
  - {type: queue.set, queue: a, parent: org}
  - {type: queue.set, queue: b, parent: org}
  - {time: 0, type: job.submitted, job: a1, resources: {gpu: 3}, queue: a, user: ann}
  - {time: 1, type: job.submitted, job: b1, resources: {gpu: 1}, queue: b, count: 4, min_count: 1, elastic: true, user: ann}
expect:
  - {at: 1, running: {a1: 1, b1: 1}}
