about: The borrower has two GPUs to give. Its two latest jobs are on different nodes, and would free no node whole.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}, labels: {rack: a}}
  - {type: node.set, node: n2, resources: {gpu: 2}, labels: {rack: b}}
  - {type: queue.set, queue: red, quota: {gpu: 2}}
  - {type: queue.set, queue: default, quota: {gpu: 2}}
  - {type: job.submitted, job: a1, resources: {gpu: 1}, selector: {rack: a}}
  - {time: 1, type: job.submitted, job: b1, resources: {gpu: 1}, selector: {rack: b}}
  - {time: 2, type: job.submitted, job: b2, resources: {gpu: 1}, selector: {rack: b}}
  - {time: 3, type: job.submitted, job: a2, resources: {gpu: 1}, selector: {rack: a}}
  - {time: 10, type: job.submitted, job: owner, queue: red, resources: {gpu: 2}}
expect:
  - {at: 10, running: {a1: 1, a2: 1, owner: 1}}
preempted: [b1, b2]
