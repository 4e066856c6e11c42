events:
  - {type: node.set, node: n1, resources: {cpu: 2}}
  - {type: job.submitted, job: train, count: 2, min_count: 1, elastic: true, resources: {cpu: 1}}
  - {time: 5, type: tasks.ended, tasks: [2], outcome: stopped}
expect:
  - {at: 14, running: {train: 1}}
  - {at: 15, running: {train: 2}}
shrunk: [train]
