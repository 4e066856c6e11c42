events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: queue.set, queue: x}
- {type: queue.set, queue: y}
- type: job.submitted
  job: a
  resources: {cpu: 3}
  time_limit: 100
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
  time_limit: 10
- time: 2
  type: job.submitted
  job: c
  resources: {cpu: 2}
  queue: x
- time: 3
  type: job.submitted
  job: d
  resources: {cpu: 2}
  queue: y
- time: 4
  type: job.submitted
  job: s
  resources: {cpu: 1}
  time_limit: 96
expect:
- at: 4
  running: {a: 1, s: 1}
  start_by: {b: 100, c: 110, d: 110}
- at: 110
  running: {c: 1, d: 1}
