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
  job: b
  resources: {cpu: 4}
  time_limit: 10
- time: 2
  type: job.submitted
  job: c
  resources: {cpu: 3}
  time_limit: 10
- {time: 5, type: job.updated, job: b, held: true}
- {time: 10, type: job.updated, job: b, held: false}
expect:
- at: 2
  reserved:
    b: [n1]
- at: 5
  reserved:
    c: [n1]
  start_by: {c: 100}
- at: 10
  reserved:
    b: [n1]
  start_by: {b: 100}
- at: 100
  running: {b: 1}
  start_by: {c: 110}
