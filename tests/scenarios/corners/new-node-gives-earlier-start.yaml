events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: a
  resources: {cpu: 4}
  time_limit: 100
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
  count: 2
- time: 5
  type: node.set
  node: n2
  resources: {cpu: 4}
- time: 10
  type: node.set
  node: n3
  resources: {cpu: 4}
expect:
- at: 1
  reserved: {}
- at: 5
  reserved:
    b: [n1, n2]
- at: 10
  running: {a: 1, b: 2}
  reserved: {}
