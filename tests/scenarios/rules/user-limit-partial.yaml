about: A user limit cuts a partial admission.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: default, user_limit: {gpu: 3}}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 1}, count: 8, min_count: 2, user: ann}
  - {time: 0, type: job.submitted, job: b, resources: {gpu: 1}, count: 8, min_count: 1, elastic: true, user: bob}
expect:
  - {at: 0, running: {a: 3, b: 3}}
