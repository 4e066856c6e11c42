about: A protected job evicts a lower priority to fit in the quota.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: low, resources: {gpu: 4}, queue: a}
  - {time: 1, type: job.submitted, job: safe, resources: {gpu: 4}, queue: a, priority: 5, preemptible: false}
expect:
  - {at: 1, running: {safe: 1, low: 1}}
preempted: [low]
