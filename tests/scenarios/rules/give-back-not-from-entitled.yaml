about: An entitled elastic job gives nothing to another queue.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a}
  - {type: queue.set, queue: b, quota: {gpu: 8}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: b, count: 8, min_count: 1, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, priority: 9}
expect:
  - {at: 5, running: {e: 8}}
