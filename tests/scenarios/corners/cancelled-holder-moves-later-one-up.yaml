events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: queue.set, queue: x}
- type: job.submitted
  job: a
  resources: {cpu: 4}
  time_limit: 100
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
- {time: 5, type: job.cancelled, job: b}
expect:
- at: 5
  start_by: {c: 100}
