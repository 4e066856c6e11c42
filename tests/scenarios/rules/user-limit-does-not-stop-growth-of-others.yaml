about: A job held back by its user limit is as parked, so growth goes on.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: default, user_limit: {gpu: 6}}
  - {time: 0, type: job.submitted, job: a1, resources: {gpu: 4}, user: ann}
  - {time: 0, type: job.submitted, job: c, resources: {gpu: 2}, user: cy, run: {duration: 50}}
  - {time: 1, type: job.submitted, job: b, resources: {gpu: 1}, count: 6, min_count: 1, elastic: true, user: bob}
  - {time: 2, type: job.submitted, job: a2, resources: {gpu: 4}, user: ann}
expect:
  - {at: 2, running: {a1: 1, c: 1, b: 2}, reserved: {}}
  - {at: 50, running: {a1: 1, b: 4}, reserved: {}}
