events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: policy.set, reserve_after: 10}
- type: job.submitted
  job: a
  resources: {cpu: 2}
- time: 1
  type: job.submitted
  job: big
  resources: {cpu: 4}
- time: 20
  type: job.submitted
  job: s
  resources: {cpu: 2}
  time_limit: 30
- {time: 30, type: job.updated, job: a, time_limit: 100}
expect:
- at: 20
  running: {a: 1}
  start_by: {big: null}
- at: 30
  running: {a: 1, s: 1}
  start_by: {big: 100}
- at: 100
  running: {big: 1}
