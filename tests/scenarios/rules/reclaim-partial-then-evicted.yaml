about: A job that reclaimed its quota is safe from another owner.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {type: queue.set, queue: b, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: guest, resources: {gpu: 8}}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 8, min_count: 1}
  - {time: 10, type: job.submitted, job: k, resources: {gpu: 4}, queue: b}
expect:
  - {at: 10, running: {j: 4, k: 1}}
preempted: [guest]
