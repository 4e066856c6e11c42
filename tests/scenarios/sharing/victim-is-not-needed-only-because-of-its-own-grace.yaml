about: >-
  With the borrower alone gone, urgent would run from 30 to 40, and could use n3 before next needs it at 45. Only the longer
  grace of own would rule n3 out. So own is no needed victim, and with it running, urgent is not entitled to reclaim.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: node.set, node: n2, resources: {gpu: 4}}
  - {type: node.set, node: n3, resources: {gpu: 4}, labels: {zone: a}}
  - {type: queue.set, queue: red, quota: {gpu: 8}}
  - {type: job.submitted, job: own, queue: red, resources: {gpu: 4}, grace: 30}
  - {time: 1, type: job.submitted, job: borrower, resources: {gpu: 4}, grace: 10}
  - {time: 2, type: job.submitted, job: small, resources: {gpu: 1}, time_limit: 43}
  - {time: 3, type: job.submitted, job: next, resources: {gpu: 4}}
  - {time: 20, type: job.submitted, job: urgent, queue: red, count: 2, resources: {gpu: 3}, time_limit: 10, priority: 1}
expect:
  - {at: 3, start_by: {next: 45}}
  - {at: 20, running: {own: 1, borrower: 1, small: 1}}
