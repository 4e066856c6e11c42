about: Kept quota counts toward the limit of the parent.
events:
  - {type: node.set, node: n1, resources: {gpu: 16}}
  - {type: queue.set, queue: org, limit: {gpu: 8}}
  - {type: queue.set, queue: a, parent: org, quota: {gpu: 4}, keep: {gpu: 3}}
  - {type: queue.set, queue: b, parent: org}
  - {time: 0, type: job.submitted, job: b1, resources: {gpu: 1}, queue: b, count: 8, min_count: 1}
  - {time: 5, type: job.submitted, job: a1, resources: {gpu: 3}, queue: a}
expect:
  - {at: 0, running: {b1: 5}}
  - {at: 5, running: {b1: 5, a1: 1}}
