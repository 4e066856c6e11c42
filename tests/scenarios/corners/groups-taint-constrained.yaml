events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: node.set
  node: n2
  resources: {cpu: 6}
  taints: [t]
- type: job.submitted
  job: j
  groups:
  - name: w
    count: 1
    resources: {cpu: 4}
    tolerations: [t]
  - name: m
    count: 1
    resources: {cpu: 3}
expect:
- at: 0
  running:
    j: {w: 1, m: 1}
