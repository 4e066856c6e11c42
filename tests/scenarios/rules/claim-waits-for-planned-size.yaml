about: A claimant waits for its planned size although its minimum fits.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 2}, run: {stop_time: 5}}
  - {time: 0, type: job.submitted, job: b, resources: {gpu: 2}, run: {stop_time: 20}}
  - {time: 10, type: job.submitted, job: h, resources: {gpu: 1}, count: 4, min_count: 1, priority: 5}
expect:
  - {at: 16, running: {}}
  - {at: 30, running: {h: 4}}
preempted: [a, b]
