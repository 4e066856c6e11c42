events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: a
  resources: {cpu: 4}
  time_limit: 100
- time: 1
  type: node.set
  node: n2
  resources: {cpu: 4}
- type: job.submitted
  job: a2
  resources: {cpu: 4}
  time_limit: 200
- time: 2
  type: job.submitted
  job: b
  resources: {cpu: 4}
  time_limit: 10
- {time: 10, type: node.removed, node: n1}
expect:
- at: 10
  running: {a2: 1}
  reserved:
    a: [n2]
  start_by: {a: 201}
- at: 201
  running: {a: 1}
  start_by: {b: 301}
