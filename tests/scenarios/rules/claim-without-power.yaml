about: A job that may evict nobody claims stopping room.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, order: greedy, preempt: never}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 2}, run: {stop_time: 20}}
  - {time: 1, type: job.submitted, job: w, resources: {gpu: 4}}
  - {time: 10, type: job.cancelled, job: a}
  - {time: 11, type: job.submitted, job: s, resources: {gpu: 2}}
expect:
  - {at: 11, running: {}, reserved: {w: [n1]}, start_by: {w: 40}}
  - {at: 30, running: {w: 1}}
