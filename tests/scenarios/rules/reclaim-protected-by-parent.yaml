about: A job entitled at its parent is no victim of an outsider, but of a sibling.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: org}
  - {type: queue.set, queue: a, parent: org, quota: {gpu: 2}}
  - {type: queue.set, queue: b, parent: org, quota: {gpu: 2}}
  - {type: queue.set, queue: x, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: a1, resources: {gpu: 2}, queue: a}
  - {time: 1, type: job.submitted, job: a2, resources: {gpu: 2}, queue: a}
  - {time: 2, type: job.submitted, job: x1, resources: {gpu: 2}, queue: x}
  - {time: 3, type: job.submitted, job: b1, resources: {gpu: 2}, queue: b}
expect:
  - {at: 2, running: {a1: 1, a2: 1}}
  - {at: 3, running: {a1: 1, b1: 1}}
preempted: [a2]
