about: Entitled growth is not bound by the reservation of a borrower, beyond the quota it is.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 3}}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: a, count: 1, min_count: 1, elastic: true}
  - {time: 0, type: job.submitted, job: lo, resources: {gpu: 3}, queue: b, time_limit: 100}
  - {time: 5, type: job.submitted, job: big, resources: {gpu: 5}, queue: b}
  - {time: 10, type: job.updated, job: e, counts: {main: 5}}
expect:
  - {at: 10, running: {e: 3, lo: 1}, reserved: {big: [n1]}}
