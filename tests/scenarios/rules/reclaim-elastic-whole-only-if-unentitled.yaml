about: An elastic job that is entitled at its minimum does not go whole.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 8}}
  - {type: queue.set, queue: b, quota: {gpu: 2}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: b, count: 8, min_count: 2, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 8}, queue: a}
expect:
  - {at: 5, running: {e: 8}}
