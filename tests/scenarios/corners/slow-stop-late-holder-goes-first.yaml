events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: queue.set, queue: x}
- type: job.submitted
  job: a
  resources: {cpu: 4}
  time_limit: 100
  run: {stop_time: 20}
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
  time_limit: 50
- time: 2
  type: job.submitted
  job: c
  resources: {cpu: 4}
  time_limit: 50
  queue: x
expect:
- at: 2
  start_by: {b: 100, c: 150}
- at: 120
  running: {b: 1}
  start_by: {c: 150}
- at: 170
  running: {c: 1}
