events:
- type: node.set
  node: n1
  resources: {cpu: 8}
- type: job.submitted
  job: a
  resources: {cpu: 6}
  time_limit: 100
- time: 5
  type: node.set
  node: n1
  resources: {cpu: 4}
- time: 6
  type: job.submitted
  job: b
  resources: {cpu: 1}
expect:
- at: 6
  running: {a: 1}
  start_by: {b: 100}
- at: 100
  running: {b: 1}
