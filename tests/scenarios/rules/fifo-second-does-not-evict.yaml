about: In a fifo queue a later job does not evict.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: a, quota: {gpu: 2}, order: fifo}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: b1, resources: {gpu: 4}, queue: b}
  - {time: 1, type: job.submitted, job: big, resources: {gpu: 4}, queue: a}
  - {time: 2, type: job.submitted, job: j, resources: {gpu: 2}, queue: a}
expect:
  - {at: 400, running: {b1: 1}, reserved: {big: [n1]}}
