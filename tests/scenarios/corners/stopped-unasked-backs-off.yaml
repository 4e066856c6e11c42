events:
- type: node.set
  node: n1
  resources: {cpu: 4}
- type: job.submitted
  job: j
  resources: {cpu: 4}
- time: 5
  type: tasks.ended
  tasks: [1]
  outcome: stopped
- time: 20
  type: tasks.ended
  tasks: [2]
  outcome: stopped
expect:
- at: 14
  running: {}
- at: 15
  running: {j: 1}
- at: 39
  running: {}
- at: 40
  running: {j: 1}
