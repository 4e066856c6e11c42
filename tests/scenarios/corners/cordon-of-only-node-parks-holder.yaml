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
- {time: 5, type: node.cordoned, node: n1}
- {time: 10, type: node.uncordoned, node: n1}
expect:
- at: 5
  reserved: {}
- at: 10
  start_by: {b: 100}
