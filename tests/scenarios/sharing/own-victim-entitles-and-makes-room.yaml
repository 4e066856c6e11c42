about: Two borrowers would make room, but take the queue past its quota. One borrower and the queue's own job do not.
events:
  - {type: node.set, node: n1, resources: {gpu: 6}}
  - {type: queue.set, queue: red, quota: {gpu: 4}}
  - {type: job.submitted, job: small, queue: red, resources: {gpu: 2}}
  - {type: job.submitted, job: old, resources: {gpu: 2}}
  - {time: 1, type: job.submitted, job: young, resources: {gpu: 2}}
  - {time: 10, type: job.submitted, job: urgent, queue: red, priority: 1, resources: {gpu: 4}}
expect:
  - {at: 10, running: {old: 1, urgent: 1}}
preempted: [small, young]
