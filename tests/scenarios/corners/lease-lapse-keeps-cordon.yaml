events:
- type: node.set
  node: n1
  resources: {cpu: 4}
  lease: 10
- {time: 1, type: node.cordoned, node: n1}
- time: 2
  type: job.submitted
  job: j
  resources: {cpu: 1}
- time: 20
  type: node.set
  node: n1
  resources: {cpu: 4}
- {time: 30, type: node.uncordoned, node: n1}
expect:
- at: 20
  running: {}
- at: 30
  running: {j: 1}
