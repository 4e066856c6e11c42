about: A job entitled at its leaf is safe although its parent borrows.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: org, quota: {gpu: 4}}
  - {type: queue.set, queue: a, parent: org, quota: {gpu: 2}}
  - {type: queue.set, queue: b, parent: org, quota: {gpu: 2}}
  - {type: queue.set, queue: x, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: b1, resources: {gpu: 4}, queue: b}
  - {time: 1, type: job.submitted, job: b2, resources: {gpu: 2}, queue: b}
  - {time: 2, type: job.submitted, job: a1, resources: {gpu: 2}, queue: a}
  - {time: 3, type: job.submitted, job: x1, resources: {gpu: 2}, queue: x}
expect:
  - {at: 3, running: {b1: 1, a1: 1, x1: 1}}
preempted: [b2]
