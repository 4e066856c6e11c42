about: A gang of five evicts its own low job and a borrower.
events:
  - {type: node.set, node: n1, resources: {gpu: 6}}
  - {type: queue.set, queue: a, quota: {gpu: 5}}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: low, resources: {gpu: 2}, queue: a}
  - {time: 0, type: job.submitted, job: guest, resources: {gpu: 4}, queue: b}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 5, priority: 5}
expect:
  - {at: 5, running: {j: 5}}
preempted: [low, guest]
