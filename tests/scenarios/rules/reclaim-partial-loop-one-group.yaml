about: Two partial jobs of one group end at their quotas after one eviction.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}, min_runtime: 60}
  - {type: queue.set, queue: b, quota: {gpu: 4}, min_runtime: 60}
  - {time: 0, type: job.submitted, job: k, resources: {gpu: 1}, queue: b, count: 8, min_count: 1}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 8, min_count: 1, priority: 1}
expect:
  - {at: 1000, running: {j: 4, k: 4}}
preempted: [k]
