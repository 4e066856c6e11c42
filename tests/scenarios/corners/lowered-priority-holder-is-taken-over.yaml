events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: a
  resources: {cpu: 4}
  time_limit: 100
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
- time: 2
  type: job.submitted
  job: c
  resources: {cpu: 4}
- {time: 5, type: job.updated, job: b, priority: -1}
expect:
- at: 5
  reserved:
    c: [n1]
