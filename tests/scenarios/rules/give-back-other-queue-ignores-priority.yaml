about: Across queues priority plays no part in giving back.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}, reclaim: lower_priority}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: b, count: 8, min_count: 1, elastic: true, priority: 9}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 4, min_count: 2}
expect:
  - {at: 5, running: {e: 6, j: 2}}
shrunk: [e]
