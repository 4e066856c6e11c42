about: The short job would end before the claim's start_by, but may neither start in the idle GPU nor be promised it for now.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {type: queue.set, queue: other}
  - {type: job.submitted, job: low, resources: {gpu: 1}, run: {stop_time: 20}}
  - {time: 10, type: job.submitted, job: high, priority: 1, resources: {gpu: 2}, time_limit: 100}
  - {time: 11, type: job.submitted, job: short, queue: other, resources: {gpu: 1}, time_limit: 5}
expect:
  - {at: 11, running: {}, start_by: {high: 40, short: 140}}
  - {at: 30, running: {high: 1}}
preempted: [low]
