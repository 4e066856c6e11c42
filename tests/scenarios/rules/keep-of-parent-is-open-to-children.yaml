about: What a parent keeps is open to its children only.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: org, quota: {gpu: 4}, keep: {gpu: 4}}
  - {type: queue.set, queue: a, parent: org}
  - {type: queue.set, queue: x}
  - {time: 0, type: job.submitted, job: x1, resources: {gpu: 1}, queue: x, count: 8, min_count: 1, elastic: true}
  - {time: 1, type: job.submitted, job: a1, resources: {gpu: 4}, queue: a}
expect:
  - {at: 0, running: {x1: 4}}
  - {at: 1, running: {x1: 4, a1: 1}}
