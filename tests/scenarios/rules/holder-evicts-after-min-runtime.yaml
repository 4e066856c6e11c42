about: A holder evicts once min_runtime is over, although the time limit of the victim is near.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, min_runtime: 100}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}, time_limit: 120}
  - {time: 5, type: job.submitted, job: h, resources: {gpu: 4}, priority: 5}
expect:
  - {at: 99, running: {a: 1}, reserved: {h: [n1]}, start_by: {h: 120}}
  - {at: 100, running: {h: 1}}
preempted: [a]
