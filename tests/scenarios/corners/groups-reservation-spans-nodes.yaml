events:
- type: node.set
  node: n1
  resources: {cpu: 4, gpu: 2}
- type: node.set
  node: n2
  resources: {cpu: 4}
- type: job.submitted
  job: a
  resources: {gpu: 1}
  time_limit: 50
- type: job.submitted
  job: a2
  resources: {cpu: 3}
  time_limit: 80
  count: 2
- time: 1
  type: job.submitted
  job: j
  groups:
  - name: w
    count: 2
    resources: {gpu: 1, cpu: 2}
  - name: m
    count: 1
    resources: {cpu: 4}
- time: 2
  type: job.submitted
  job: s
  resources: {cpu: 1}
  time_limit: 79
- time: 2
  type: job.submitted
  job: s2
  resources: {cpu: 1}
  time_limit: 78
expect:
- at: 2
  running: {a: 1, a2: 2, s2: 1}
  reserved:
    j: [n1, n2]
  start_by: {j: 80}
- at: 80
  running:
    j: {w: 2, m: 1}
