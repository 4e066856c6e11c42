events:
- type: node.set
  node: n1
  resources: {cpu: 8}
- type: queue.set
  queue: p
  limit: {cpu: 4}
- {type: queue.set, queue: b, parent: p}
- {type: queue.set, queue: a}
- type: job.submitted
  job: r
  resources: {cpu: 3}
  time_limit: 100
  queue: a
- {time: 1, type: queue.set, queue: a, parent: p}
- time: 2
  type: job.submitted
  job: x
  resources: {cpu: 2}
  queue: b
- {time: 10, type: queue.set, queue: a}
expect:
- at: 2
  running: {r: 1}
  start_by: {x: 100}
- at: 10
  running: {r: 1, x: 1}
