about: A partial job reclaims the size at which it is entitled.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: b0, resources: {gpu: 2}, queue: b}
  - {time: 1, type: job.submitted, job: b1, resources: {gpu: 2}, queue: b}
  - {time: 2, type: job.submitted, job: b2, resources: {gpu: 2}, queue: b}
  - {time: 3, type: job.submitted, job: b3, resources: {gpu: 2}, queue: b}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 8, min_count: 1}
expect:
  - {at: 5, running: {b0: 1, b1: 1, j: 4}}
preempted: [b2, b3]
