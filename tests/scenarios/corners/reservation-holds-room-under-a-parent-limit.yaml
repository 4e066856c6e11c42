events:
- type: node.set
  node: n1
  resources: {cpu: 16}
- type: queue.set
  queue: p
  limit: {cpu: 4}
- {type: queue.set, queue: a, parent: p}
- {type: queue.set, queue: b, parent: p}
- type: job.submitted
  job: r
  resources: {cpu: 2}
  time_limit: 100
  queue: a
- time: 1
  type: job.submitted
  job: big
  resources: {cpu: 4}
  time_limit: 50
  queue: a
- time: 2
  type: job.submitted
  job: long
  resources: {cpu: 2}
  time_limit: 200
  queue: b
- time: 3
  type: job.submitted
  job: short
  resources: {cpu: 2}
  time_limit: 50
  queue: b
  run: {duration: 50}
expect:
- at: 3
  running: {r: 1, short: 1}
  start_by: {big: 100, long: 150}
- at: 100
  running: {big: 1}
- at: 150
  running: {long: 1}
