events:
- {type: queue.set, queue: default, preempt: never}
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
  time_limit: 20
  priority: 1
expect:
- at: 2
  reserved:
    c: [n1]
- at: 100
  running: {c: 1}
  start_by: {b: 120}
- at: 120
  running: {b: 1}
