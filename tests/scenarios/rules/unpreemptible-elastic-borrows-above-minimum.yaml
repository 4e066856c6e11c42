about: Only the minimum of a protected elastic job must be entitled, and the rest is reclaimed.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 2}}
  - {type: queue.set, queue: b, quota: {gpu: 6}}
  - {time: 0, type: job.submitted, job: a1, resources: {gpu: 1}, queue: a, count: 8, min_count: 2, elastic: true, preemptible: false}
  - {time: 5, type: job.submitted, job: b1, resources: {gpu: 6}, queue: b}
expect:
  - {at: 0, running: {a1: 8}}
  - {at: 5, running: {a1: 2, b1: 1}}
shrunk: [a1]
