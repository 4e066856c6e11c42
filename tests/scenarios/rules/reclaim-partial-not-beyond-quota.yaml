about: A partial job that evicts a large borrower is admitted at the size at which it is entitled.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: guest, resources: {gpu: 8}}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 8, min_count: 1}
expect:
  - {at: 5, running: {j: 4}}
preempted: [guest]
