events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: j
  resources: {cpu: 4}
- time: 1
  type: job.submitted
  job: k
  resources: {cpu: 4}
- {time: 10, type: node.removed, node: n1}
- type: node.set
  node: n1
  resources: {cpu: 4}
expect:
- at: 10
  running: {j: 1}
