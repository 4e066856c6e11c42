events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: queue.set, queue: x}
- type: job.submitted
  job: a
  resources: {cpu: 4}
  time_limit: 100
  run: {stop_time: 30}
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
  time_limit: 10
- time: 115
  type: job.submitted
  job: c
  resources: {cpu: 4}
  time_limit: 10
  queue: x
expect:
- at: 129
  running: {}
  start_by: {b: 100}
- at: 130
  running: {b: 1}
