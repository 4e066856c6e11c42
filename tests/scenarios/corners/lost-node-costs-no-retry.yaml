events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: j
  resources: {cpu: 4}
  run: {duration: 50, outcome: failed}
  retries: 1
- {time: 10, type: node.removed, node: n1}
- time: 20
  type: node.set
  node: n1
  resources: {cpu: 4}
expect:
- at: 20
  running: {j: 1}
- at: 79
  running: {}
- at: 80
  running: {j: 1}
- at: 130
  running: {}
  finished: {j: failed}
