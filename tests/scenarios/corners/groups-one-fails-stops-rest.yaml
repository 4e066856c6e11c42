events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: j
  groups:
  - name: w
    count: 2
    resources: {cpu: 1}
    run: {stop_time: 20}
  - name: m
    count: 1
    resources: {cpu: 1}
    run: {duration: 5, outcome: failed}
  retries: 1
- time: 1
  type: job.submitted
  job: k
  resources: {cpu: 4}
  time_limit: 3
  run: {duration: 3}
expect:
- at: 24
  running: {}
  reserved: {k: [n1]}
- at: 25
  running: {k: 1}
- at: 28
  running:
    j: {w: 2, m: 1}
- at: 53
  running: {}
  finished: {j: failed, k: succeeded}
