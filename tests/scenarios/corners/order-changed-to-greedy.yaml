events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: a
  resources: {cpu: 2}
  time_limit: 100
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
- time: 2
  type: job.submitted
  job: s
  resources: {cpu: 2}
- {time: 5, type: queue.set, queue: default, order: greedy}
expect:
- at: 2
  running: {a: 1}
- at: 5
  running: {a: 1, s: 1}
  reserved: {}
