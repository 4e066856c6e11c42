about: The min_runtime of the victim counts, not that of the reclaimer.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: a, quota: {gpu: 4}, min_runtime: 500}
  - {type: queue.set, queue: b, min_runtime: 50}
  - {time: 0, type: job.submitted, job: b1, resources: {gpu: 4}, queue: b}
  - {time: 5, type: job.submitted, job: a1, resources: {gpu: 4}, queue: a}
expect:
  - {at: 49, running: {b1: 1}}
  - {at: 50, running: {a1: 1}}
preempted: [b1]
