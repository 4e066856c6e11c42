about: A reservation does not count on kept room.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 2}, keep: {gpu: 2}}
  - {time: 0, type: job.submitted, job: x, resources: {gpu: 3}, time_limit: 50}
  - {time: 0, type: job.submitted, job: y, resources: {gpu: 3}, time_limit: 100}
  - {time: 1, type: job.submitted, job: w, resources: {gpu: 5}}
  - {time: 2, type: job.submitted, job: a1, resources: {gpu: 2}, queue: a}
expect:
  - {at: 2, running: {x: 1, y: 1, a1: 1}, reserved: {w: [n1]}, start_by: {w: 100}}
