events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: a
  resources: {cpu: 2}
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
  held: true
- {time: 400, type: job.updated, job: b, held: false}
expect:
- at: 699
  reserved: {}
- at: 700
  reserved:
    b: [n1]
