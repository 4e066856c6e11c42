about: A job ahead in a fifo queue neither takes over nor holds back a claim.
events:
  - {type: node.set, node: n1, resources: {gpu: 6}}
  - {type: queue.set, queue: a, quota: {gpu: 2}, order: fifo}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: b1, resources: {gpu: 6}, queue: b, run: {stop_time: 20}}
  - {time: 1, type: job.submitted, job: big, resources: {gpu: 6}, queue: a, held: true}
  - {time: 2, type: job.submitted, job: j, resources: {gpu: 2}, queue: a}
  - {time: 5, type: job.updated, job: big, held: false}
expect:
  - {at: 5, running: {}, start_by: {j: 32}}
  - {at: 22, running: {j: 1}}
preempted: [b1]
