about: What a leaf keeps is kept from other top queues too.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: org}
  - {type: queue.set, queue: a, parent: org, quota: {gpu: 4}, keep: {gpu: 3}}
  - {type: queue.set, queue: x}
  - {time: 0, type: job.submitted, job: x1, resources: {gpu: 1}, queue: x, count: 8, min_count: 1, elastic: true}
expect:
  - {at: 0, running: {x1: 5}}
