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
  job: c
  resources: {cpu: 2}
  priority: 1
expect:
- at: 2
  running: {a: 1, c: 1}
  reserved: {}
- at: 301
  running: {c: 1}
  reserved:
    b: [n1]
  start_by: {b: null}
