events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: policy.set, reserve_after: 0}
- {type: queue.set, queue: x}
- type: job.submitted
  job: a
  resources: {cpu: 2}
  run: {duration: 100}
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
  run: {duration: 10}
- time: 2
  type: job.submitted
  job: c
  resources: {cpu: 3}
  queue: x
  run: {duration: 10}
expect:
- at: 2
  reserved:
    b: [n1]
    c: [n1]
- at: 100
  running: {b: 1}
- at: 110
  running: {c: 1}
