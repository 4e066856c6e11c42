events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: queue.set, queue: x}
- type: job.submitted
  job: a
  resources: {cpu: 4}
  time_limit: 100
  run: {stop_time: 25}
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
  time_limit: 10
- time: 2
  type: job.submitted
  job: c
  resources: {cpu: 4}
  time_limit: 10
  queue: x
- time: 112
  type: job.submitted
  job: d
  resources: {cpu: 4}
  time_limit: 10
  queue: x
expect:
- at: 124
  running: {}
  start_by: {b: 100, c: 110}
- at: 125
  running: {b: 1}
- at: 135
  running: {c: 1}
- at: 145
  running: {d: 1}
