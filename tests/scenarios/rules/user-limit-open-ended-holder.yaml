about: An open-ended holder holds room under the user limit.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: policy.set, reserve_after: 10}
  - {type: queue.set, queue: default, user_limit: {gpu: 4}}
  - {type: node.set, node: c, resources: {cpu: 1}}
  - {time: 0, type: job.submitted, job: bob1, resources: {gpu: 4}, user: bob}
  - {time: 0, type: job.submitted, job: cy1, resources: {gpu: 2}, user: cy}
  - {time: 1, type: job.submitted, job: ann1, resources: {gpu: 4}, user: ann}
  - {time: 20, type: node.set, node: n2, resources: {gpu: 2}}
  - {time: 21, type: job.submitted, job: ann2, resources: {gpu: 1}, user: ann}
  - {time: 22, type: job.submitted, job: dan, resources: {gpu: 1}, user: dan}
expect:
  - {at: 22, running: {bob1: 1, cy1: 1, dan: 1}, reserved: {ann1: [n1]}}
