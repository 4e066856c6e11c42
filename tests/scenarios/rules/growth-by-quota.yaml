about: Queues grow to their quotas, and share the rest.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {type: queue.set, queue: a, quota: {gpu: 6}}
  - {type: queue.set, queue: b, quota: {gpu: 2}}
  - {time: 0, type: job.submitted, job: f, resources: {gpu: 1}, queue: a, run: {duration: 1}}
  - {time: 0, type: job.submitted, job: ea, resources: {gpu: 1}, queue: a, count: 12, min_count: 1, elastic: true}
  - {time: 0, type: job.submitted, job: eb, resources: {gpu: 1}, queue: b, count: 12, min_count: 1, elastic: true, held: true}
  - {time: 1, type: job.updated, job: eb, held: false}
  - {time: 10, type: node.set, node: n2, resources: {gpu: 10}}
expect:
  - {at: 10, running: {ea: 8, eb: 4}}
