about: Two partial jobs end at their quotas after one eviction.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {type: queue.set, queue: b, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: k, resources: {gpu: 1}, queue: b, count: 8, min_count: 1, run: {stop_time: 10}}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 8, min_count: 1, priority: 1, run: {stop_time: 10}}
expect:
  - {at: 200, running: {j: 4, k: 4}}
preempted: [k]
