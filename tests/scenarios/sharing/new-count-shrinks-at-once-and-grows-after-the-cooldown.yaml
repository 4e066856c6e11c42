events:
  - {type: policy.set, resize_cooldown: 60}
  - {type: node.set, node: n1, resources: {cpu: 8}}
  - {type: job.submitted, job: train, count: 4, min_count: 2, elastic: true, resources: {cpu: 1}}
  - {type: job.submitted, job: rigid, resources: {cpu: 1}}
  - {time: 10, type: job.updated, job: train, counts: {main: 2}}
  - {time: 20, type: job.updated, job: train, counts: {main: 6}}
  - {time: 21, type: job.updated, job: train, counts: {main: 1}}
  - {time: 22, type: job.updated, job: rigid, counts: {main: 2}}
  - {time: 23, type: job.updated, job: train, counts: {other: 2}}
expect:
  - {at: 10, running: {train: 2, rigid: 1}}
  - {at: 69, running: {train: 2, rigid: 1}}
  - {at: 70, running: {train: 6, rigid: 1}}
shrunk: [train]
rejected: 3
