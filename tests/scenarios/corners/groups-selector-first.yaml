events:
- type: node.set
  node: n1
  resources: {cpu: 4}
  labels: {z: a}
- type: node.set
  node: n2
  resources: {cpu: 4}
- type: job.submitted
  job: j
  groups:
  - name: w
    count: 1
    resources: {cpu: 4}
  - name: m
    count: 1
    resources: {cpu: 1}
    selector: {z: a}
expect:
- at: 0
  running:
    j: {w: 1, m: 1}
