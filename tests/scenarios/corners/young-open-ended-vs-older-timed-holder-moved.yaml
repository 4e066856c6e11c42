events:
- type: node.set
  node: n1
  resources: {cpu: 8}
- {type: policy.set, reserve_after: 0}
- {type: queue.set, queue: x}
- type: job.submitted
  job: u
  resources: {cpu: 2}
- type: job.submitted
  job: a
  resources: {cpu: 4}
  time_limit: 100
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 6}
  time_limit: 10
- time: 2
  type: job.submitted
  job: o
  resources: {cpu: 8}
  queue: x
- {time: 5, type: job.updated, job: a, time_limit: 200}
expect:
- at: 5
  start_by: {b: 200, o: null}
- at: 200
  running: {u: 1, b: 1}
