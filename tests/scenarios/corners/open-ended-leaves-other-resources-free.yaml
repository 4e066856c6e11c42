events:
- type: node.set
  node: n1
  resources: {cpu: 8, gpu: 4}
- {type: policy.set, reserve_after: 10}
- type: job.submitted
  job: a
  resources: {gpu: 2}
- time: 1
  type: job.submitted
  job: big
  resources: {gpu: 4, cpu: 2}
- time: 20
  type: job.submitted
  job: c
  resources: {cpu: 6}
- time: 21
  type: job.submitted
  job: c2
  resources: {cpu: 1}
- time: 22
  type: job.submitted
  job: g
  resources: {gpu: 1}
  time_limit: 1
expect:
- at: 22
  running: {a: 1, c: 1}
  reserved:
    big: [n1]
