about: Giving back also frees a limit.
events:
  - {type: node.set, node: n1, resources: {gpu: 16}}
  - {type: queue.set, queue: default, limit: {gpu: 4}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 8, min_count: 1, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 2}}
expect:
  - {at: 5, running: {e: 2, j: 1}}
shrunk: [e]
