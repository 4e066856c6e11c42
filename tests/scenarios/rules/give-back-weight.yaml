about: Weights count in giving back.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, weight: 3}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: b, count: 8, min_count: 1, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 6}, queue: a}
expect:
  - {at: 5, running: {e: 2, j: 1}}
shrunk: [e]
