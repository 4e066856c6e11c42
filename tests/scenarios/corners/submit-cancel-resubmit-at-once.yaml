events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: j
  resources: {cpu: 4}
- {type: job.cancelled, job: j}
- type: job.submitted
  job: j
  resources: {cpu: 2}
  count: 2
expect:
- at: 0
  running: {j: 2}
  finished: {j: cancelled}
