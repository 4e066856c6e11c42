events:
- type: node.set
  node: n1
  resources: {cpu: 8}
- type: job.submitted
  job: a
  resources: {cpu: 4}
  time_limit: 100
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 6}
- time: 2
  type: job.submitted
  job: s1
  resources: {cpu: 2}
- time: 2
  type: job.submitted
  job: s2
  resources: {cpu: 2}
expect:
- at: 2
  running: {a: 1, s1: 1}
- at: 100
  running: {b: 1, s1: 1}
