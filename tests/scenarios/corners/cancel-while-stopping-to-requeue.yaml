events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: node.set
  node: n2
  resources: {cpu: 4}
- type: job.submitted
  job: j
  resources: {cpu: 4}
  run: {stop_time: 20}
  count: 2
- {time: 10, type: node.removed, node: n1}
- {time: 15, type: job.cancelled, job: j}
expect:
- at: 29
  running: {}
  finished: {}
- at: 30
  running: {}
  finished: {j: cancelled}
