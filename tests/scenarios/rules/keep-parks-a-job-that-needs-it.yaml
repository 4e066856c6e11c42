about: A job that needs kept room can never start, and blocks nobody.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}, keep: {gpu: 4}}
  - {type: queue.set, queue: x, order: fifo}
  - {time: 0, type: job.submitted, job: big, resources: {gpu: 6}, queue: x}
  - {time: 1, type: job.submitted, job: small, resources: {gpu: 2}, queue: x}
  - {time: 500, type: queue.set, queue: a, quota: {gpu: 4}}
expect:
  - {at: 400, running: {small: 1}, reserved: {}}
  - {at: 500, running: {small: 1, big: 1}, reserved: {}}
