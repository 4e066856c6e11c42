events:
- type: node.set
  node: n1
  resources: {cpu: 6}
- {type: queue.set, queue: a, weight: 2}
- {type: queue.set, queue: b}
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
  job: b3
  resources: {cpu: 1}
  queue: b
- type: job.submitted
  job: b4
  resources: {cpu: 1}
  queue: b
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
  job: a3
  resources: {cpu: 1}
  queue: a
- type: job.submitted
  job: a4
  resources: {cpu: 1}
  queue: a
expect:
- at: 0
  running: {a0: 1, a1: 1, a2: 1, a3: 1, b0: 1, b1: 1}
