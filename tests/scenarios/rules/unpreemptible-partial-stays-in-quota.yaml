about: A protected job that is not elastic is admitted within the quota.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 3}}
  - {time: 0, type: job.submitted, job: a1, resources: {gpu: 1}, queue: a, count: 8, min_count: 2, preemptible: false}
expect:
  - {at: 0, running: {a1: 3}}
