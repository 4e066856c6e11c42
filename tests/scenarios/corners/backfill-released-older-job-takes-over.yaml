events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: a
  resources: {cpu: 2}
  time_limit: 100
- time: 1
  type: job.submitted
  job: h
  resources: {cpu: 2}
  time_limit: 500
  held: true
- time: 2
  type: job.submitted
  job: b
  resources: {cpu: 4}
- {time: 5, type: job.updated, job: h, held: false}
expect:
- at: 5
  running: {a: 1, h: 1}
  start_by: {b: 505}
