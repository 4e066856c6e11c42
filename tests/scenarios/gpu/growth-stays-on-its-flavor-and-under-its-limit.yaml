events:
  - {type: queue.set, queue: default, limit: {gpu@a100: 3}}
  - {type: node.set, node: a1, resources: {gpu: 2}, flavor: a100}
  - {type: job.submitted, job: wide, count: 8, min_count: 1, elastic: true, resources: {gpu: 1}}
  - {time: 1, type: node.set, node: h, resources: {gpu: 8}, flavor: h100}
  - {time: 2, type: node.set, node: a2, resources: {gpu: 2}, flavor: a100}
expect:
  - {at: 1, running: {wide: 2}}
  - {at: 2, running: {wide: 3}, nodes: {wide: [a1, a2]}}
