events:
- type: node.set
  node: n1
  resources: {cpu: 8}
- {type: policy.set, reserve_after: 0}
- type: queue.set
  queue: a
  limit: {cpu: 6}
- type: job.submitted
  job: r
  resources: {cpu: 2}
  queue: a
  run: {duration: 50}
- type: job.submitted
  job: o
  resources: {cpu: 4}
- time: 1
  type: job.submitted
  job: big
  resources: {cpu: 6}
  queue: a
- time: 60
  type: job.submitted
  job: s
  resources: {cpu: 4}
expect:
- at: 1
  reserved:
    big: []
- at: 50
  reserved:
    big: [n1]
- at: 60
  running: {o: 1}
