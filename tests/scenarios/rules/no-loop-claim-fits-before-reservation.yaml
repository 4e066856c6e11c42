about: A claimant that ends in time from its start_by may evict.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: a}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: lo, resources: {gpu: 4}, queue: a, time_limit: 100, run: {stop_time: 20}}
  - {time: 1, type: job.submitted, job: b1, resources: {gpu: 4}, queue: b}
  - {time: 10, type: job.submitted, job: hi, resources: {gpu: 4}, queue: a, priority: 5, time_limit: 50}
expect:
  - {at: 30, running: {hi: 1}}
  - {at: 80, running: {b1: 1}}
preempted: [lo]
