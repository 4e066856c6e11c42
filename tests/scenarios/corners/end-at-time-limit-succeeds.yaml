events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: j
  resources: {cpu: 4}
  time_limit: 10
  run: {duration: 10}
- type: job.submitted
  job: k
  resources: {cpu: 4}
  time_limit: 10
  run: {duration: 11}
expect:
- at: 10
  running: {k: 1}
  finished: {j: succeeded}
- at: 20
  running: {}
  finished: {j: succeeded, k: timed_out}
