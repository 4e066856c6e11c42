about: The start_by of a claim is the end of the longest grace.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 2}, run: {stop_time: 5}, grace: 10}
  - {time: 0, type: job.submitted, job: b, resources: {gpu: 2}, run: {stop_time: 20}, grace: 60}
  - {time: 10, type: job.submitted, job: h, resources: {gpu: 4}, priority: 5}
  - {time: 16, type: job.submitted, job: s, resources: {gpu: 1}, time_limit: 1}
expect:
  - {at: 16, running: {}, reserved: {h: [n1]}, start_by: {h: 70}}
  - {at: 30, running: {h: 1}}
preempted: [a, b]
