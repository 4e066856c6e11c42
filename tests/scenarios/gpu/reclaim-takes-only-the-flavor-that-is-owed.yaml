about: The job would rather have an h100, and its borrower started later. But the queue is owed only an a100.
events:
  - {type: queue.set, queue: owner, quota: {gpu@a100: 2}}
  - {type: queue.set, queue: guest}
  - {type: node.set, node: a, resources: {gpu: 2}, flavor: a100}
  - {type: node.set, node: h, resources: {gpu: 2}, flavor: h100}
  - {type: job.submitted, job: on-a, queue: guest, resources: {gpu: 2}, flavors: [a100]}
  - {time: 1, type: job.submitted, job: on-h, queue: guest, resources: {gpu: 2}, flavors: [h100]}
  - {time: 10, type: job.submitted, job: mine, queue: owner, resources: {gpu: 2}, flavors: [h100, a100]}
expect:
  - {at: 10, running: {on-h: 1, mine: 1}, nodes: {mine: [a]}}
preempted: [on-a]
