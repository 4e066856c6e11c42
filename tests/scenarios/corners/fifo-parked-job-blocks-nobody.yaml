events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: queue.set
  queue: default
  order: fifo
  limit: {cpu: 3}
- type: job.submitted
  job: huge
  resources: {cpu: 4}
- type: job.submitted
  job: sel
  resources: {cpu: 1}
  selector: {z: a}
- type: job.submitted
  job: s
  resources: {cpu: 1}
expect:
- at: 0
  running: {s: 1}
  reserved: {}
