events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: j
  resources: {cpu: 4}
  time_limit: 100
- time: 1
  type: job.submitted
  job: k
  resources: {cpu: 4}
- {time: 50, type: job.updated, job: j, time_limit: 10}
expect:
- at: 50
  running: {k: 1}
  finished: {j: timed_out}
