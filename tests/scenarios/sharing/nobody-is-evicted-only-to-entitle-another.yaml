about: The borrower's room alone would hold the job, but take its queue past the quota. The small job would go in vain.
events:
  - {type: node.set, node: n1, resources: {gpu: 6}}
  - {type: queue.set, queue: red, quota: {gpu: 4}}
  - {type: job.submitted, job: small, queue: red, resources: {gpu: 2}}
  - {type: job.submitted, job: borrower, resources: {gpu: 4}}
  - {time: 10, type: job.submitted, job: urgent, queue: red, priority: 1, resources: {gpu: 4}}
expect:
  - {at: 10, running: {small: 1, borrower: 1}, reserved: {}}
