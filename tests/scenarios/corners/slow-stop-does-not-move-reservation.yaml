events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: a
  resources: {cpu: 2}
  time_limit: 100
  run: {stop_time: 20}
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
  time_limit: 50
- time: 105
  type: job.submitted
  job: s
  resources: {cpu: 2}
  time_limit: 5
expect:
- at: 110
  running: {}
  start_by: {b: 100}
- at: 120
  running: {b: 1}
