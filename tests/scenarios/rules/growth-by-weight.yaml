about: Queues grow by share.
events:
  - {type: node.set, node: n1, resources: {gpu: 12}}
  - {type: queue.set, queue: a, weight: 2}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: x, resources: {gpu: 10}, run: {duration: 10}}
  - {time: 1, type: job.submitted, job: ea, resources: {gpu: 1}, queue: a, count: 12, min_count: 1, elastic: true}
  - {time: 1, type: job.submitted, job: eb, resources: {gpu: 1}, queue: b, count: 12, min_count: 1, elastic: true}
expect:
  - {at: 10, running: {ea: 8, eb: 4}}
