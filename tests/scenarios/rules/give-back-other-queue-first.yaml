about: Other queues are shrunk before the own.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: eb, resources: {gpu: 1}, queue: b, count: 6, min_count: 1, elastic: true, priority: 5}
  - {time: 1, type: job.submitted, job: ea, resources: {gpu: 1}, queue: a, count: 2, min_count: 1, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a}
expect:
  - {at: 5, running: {eb: 5, ea: 2, j: 1}}
shrunk: [eb]
