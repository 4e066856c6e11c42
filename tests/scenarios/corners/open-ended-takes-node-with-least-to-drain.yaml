events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: a
  resources: {cpu: 3}
- time: 1
  type: node.set
  node: n2
  resources: {cpu: 4}
- type: job.submitted
  job: b
  resources: {cpu: 2}
- time: 2
  type: job.submitted
  job: big
  resources: {cpu: 4}
- time: 303
  type: job.submitted
  job: s1
  resources: {cpu: 1}
- time: 304
  type: job.submitted
  job: s2
  resources: {cpu: 1}
expect:
- at: 302
  reserved:
    big: [n2]
  start_by: {big: null}
- at: 304
  running: {a: 1, b: 1, s1: 1}
  nodes:
    s1: [n1]
