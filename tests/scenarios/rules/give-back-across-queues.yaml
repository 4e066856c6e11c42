about: An elastic borrower gives a minimum to another borrower.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, reclaim: never}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: b, count: 8, min_count: 1, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 6, min_count: 3}
expect:
  - {at: 5, running: {e: 5, j: 3}}
shrunk: [e]
