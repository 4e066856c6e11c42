events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: queue.set, queue: a}
- type: job.submitted
  job: r
  resources: {cpu: 4}
  time_limit: 100
- time: 1
  type: job.submitted
  job: w
  resources: {cpu: 4}
  queue: a
- {time: 2, type: queue.set, queue: k, parent: a}
- {time: 5, type: queue.removed, queue: k}
expect:
- at: 1
  reserved:
    w: [n1]
- at: 2
  reserved: {}
- at: 5
  reserved:
    w: [n1]
