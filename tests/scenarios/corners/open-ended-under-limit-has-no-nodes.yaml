events:
- type: node.set
  node: n1
  resources: {cpu: 8}
- type: queue.set
  queue: a
  limit: {cpu: 4}
- type: job.submitted
  job: r
  resources: {cpu: 2}
  queue: a
  run: {duration: 1000}
- time: 1
  type: job.submitted
  job: big
  resources: {cpu: 4}
  queue: a
- time: 302
  type: job.submitted
  job: s
  resources: {cpu: 1}
  time_limit: 5
  queue: a
- time: 303
  type: job.submitted
  job: o
  resources: {cpu: 6}
  run: {duration: 10}
expect:
- at: 300
  running: {r: 1}
  reserved: {}
- at: 301
  running: {r: 1}
  reserved:
    big: []
- at: 303
  running: {r: 1, o: 1}
- at: 1000
  running: {big: 1}
