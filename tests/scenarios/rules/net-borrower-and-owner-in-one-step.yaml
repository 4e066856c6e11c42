about: A borrower submitted with an owner is never started and evicted.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: x, resources: {gpu: 4}, priority: 9}
  - {time: 0, type: job.submitted, job: a1, resources: {gpu: 4}, queue: a}
expect:
  - {at: 0, running: {a1: 1}}
