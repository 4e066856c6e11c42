events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: queue.set, queue: x}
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
  resources: {cpu: 2}
  time_limit: 200
  queue: x
  priority: 9
expect:
- at: 2
  running: {a: 1}
  start_by: {b: 100, c: 110}
