about: With the victim protected, a partial job takes the size that fits now.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, min_runtime: 100}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 2}}
  - {time: 5, type: job.submitted, job: h, resources: {gpu: 1}, count: 4, min_count: 1, priority: 5}
expect:
  - {at: 200, running: {a: 1, h: 2}}
