about: A holder that its user limit now holds back keeps its reservation.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: default, user_limit: {gpu: 4}}
  - {time: 0, type: job.submitted, job: bob1, resources: {gpu: 4}, time_limit: 100, user: bob}
  - {time: 0, type: job.submitted, job: cy1, resources: {gpu: 2}, time_limit: 100, user: cy}
  - {time: 1, type: job.submitted, job: ann1, resources: {gpu: 4}, user: ann}
  - {time: 2, type: job.submitted, job: ann2, resources: {gpu: 1}, time_limit: 50, user: ann}
expect:
  - {at: 2, running: {bob1: 1, cy1: 1, ann2: 1}, reserved: {ann1: [n1]}, start_by: {ann1: 100}}
  - {at: 100, running: {ann1: 1}}
