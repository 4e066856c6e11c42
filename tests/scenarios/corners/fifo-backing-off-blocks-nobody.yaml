events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- {type: queue.set, queue: default, order: fifo}
- type: job.submitted
  job: f
  resources: {cpu: 4}
  run: {duration: 5, outcome: failed}
  retries: 1
- time: 1
  type: job.submitted
  job: s
  resources: {cpu: 2}
  time_limit: 100
- time: 20
  type: job.submitted
  job: t
  resources: {cpu: 2}
expect:
- at: 5
  running: {s: 1}
- at: 20
  running: {s: 1}
  start_by: {f: 105}
- at: 105
  running: {f: 1}
- at: 110
  running: {t: 1}
  finished: {s: timed_out, f: failed}
