about: Later jobs of a fifo queue wait behind a claim.
events:
  - {type: node.set, node: n1, resources: {gpu: 5}}
  - {type: queue.set, queue: default, order: fifo}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}, run: {stop_time: 20}}
  - {time: 5, type: job.submitted, job: h, resources: {gpu: 4}, priority: 5}
  - {time: 6, type: job.submitted, job: s, resources: {gpu: 1}, priority: 4}
expect:
  - {at: 6, running: {}, reserved: {h: [n1]}}
  - {at: 25, running: {h: 1, s: 1}}
preempted: [a]
