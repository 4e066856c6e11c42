about: A protected job reserves under the quota.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: a1, resources: {gpu: 3}, queue: a, time_limit: 100}
  - {time: 1, type: job.submitted, job: safe, resources: {gpu: 4}, queue: a, preemptible: false}
  - {time: 2, type: job.submitted, job: a2, resources: {gpu: 1}, queue: a}
  - {time: 3, type: job.submitted, job: a3, resources: {gpu: 1}, queue: a, time_limit: 50}
  - {time: 4, type: job.submitted, job: x, resources: {gpu: 1}}
expect:
  - {at: 4, running: {a1: 1, a3: 1, x: 1}, reserved: {safe: [n1]}, start_by: {safe: 100}}
  - {at: 100, running: {safe: 1, a2: 1, x: 1}}
