events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: queue.set, queue: p}
- {type: queue.set, queue: a, parent: p}
- {type: queue.set, queue: b, parent: p}
- {type: queue.set, queue: c}
- type: job.submitted
  job: a0
  resources: {cpu: 1}
  queue: a
- type: job.submitted
  job: a1
  resources: {cpu: 1}
  queue: a
- type: job.submitted
  job: a2
  resources: {cpu: 1}
  queue: a
- type: job.submitted
  job: b0
  resources: {cpu: 1}
  queue: b
- type: job.submitted
  job: b1
  resources: {cpu: 1}
  queue: b
- type: job.submitted
  job: b2
  resources: {cpu: 1}
  queue: b
- type: job.submitted
  job: c0
  resources: {cpu: 1}
  queue: c
- type: job.submitted
  job: c1
  resources: {cpu: 1}
  queue: c
- type: job.submitted
  job: c2
  resources: {cpu: 1}
  queue: c
expect:
- at: 0
  running: {a0: 1, b0: 1, c0: 1, c1: 1}
