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
  resources: {cpu: 1}
- time: 5
  type: queue.set
  queue: default
  limit: {cpu: 3}
- {time: 10, type: queue.set, queue: default}
expect:
- at: 5
  running: {a: 1, s: 1}
  reserved: {}
- at: 10
  running: {a: 1, s: 1}
  reserved: {}
- at: 301
  reserved:
    b: [n1]
