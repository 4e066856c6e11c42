events:
- type: node.set
  node: n1
  resources: {cpu: 6}
- type: job.submitted
  job: a
  resources: {cpu: 2}
  time_limit: 100
  run: {duration: 10}
- type: job.submitted
  job: a2
  resources: {cpu: 2}
  time_limit: 50
- type: job.submitted
  job: a3
  resources: {cpu: 2}
  time_limit: 200
- time: 1
  type: job.submitted
  job: b
  resources: {cpu: 4}
expect:
- at: 1
  start_by: {b: 100}
- at: 10
  start_by: {b: 50}
- at: 50
  running: {a3: 1, b: 1}
