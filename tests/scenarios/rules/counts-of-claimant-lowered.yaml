about: A claimant whose count is lowered starts at the new size.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 2}, run: {stop_time: 20}}
  - {time: 5, type: job.submitted, job: h, resources: {gpu: 1}, count: 4, min_count: 1, priority: 5}
  - {time: 10, type: job.updated, job: h, counts: {main: 2}}
expect:
  - {at: 10, running: {h: 2}, reserved: {}}
preempted: [a]
