about: An elastic borrower gives only down to its quota.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 6}}
  - {type: queue.set, queue: b, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: b, count: 8, min_count: 1, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 6, min_count: 1}
expect:
  - {at: 5, running: {e: 4, j: 4}}
shrunk: [e]
