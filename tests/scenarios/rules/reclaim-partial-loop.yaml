about: Two partial jobs, each with a launcher that is slow to stop, end at their quotas after one eviction.
events:
  - {type: node.set, node: n1, resources: {gpu: 8, cpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {type: queue.set, queue: b, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: k, groups: [{name: launcher, resources: {cpu: 1}, count: 1, run: {stop_time: 10}}, {name: worker, resources: {gpu: 1}, count: 8, min_count: 1}], queue: b}
  - {time: 5, type: job.submitted, job: j, groups: [{name: launcher, resources: {cpu: 1}, count: 1, run: {stop_time: 10}}, {name: worker, resources: {gpu: 1}, count: 8, min_count: 1}], queue: a}
expect:
  - {at: 1000, running: {j: 5, k: 5}}
preempted: [k]
