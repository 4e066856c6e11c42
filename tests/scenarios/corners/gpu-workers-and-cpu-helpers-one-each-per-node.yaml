events:
- type: node.set
  node: n1
  resources: {cpu: 16, memory: 64}
- type: node.set
  node: n2
  resources: {cpu: 16, memory: 64}
- type: job.submitted
  job: j
  groups:
  - name: a
    count: 2
    resources: {cpu: 8, memory: 8}
  - name: b
    count: 2
    resources: {cpu: 2, memory: 52}
expect:
- at: 0
  running:
    j: {a: 2, b: 2}
