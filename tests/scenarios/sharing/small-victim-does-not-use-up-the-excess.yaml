about: Evicting the latest job would bring its queue within quota, and free too little. The large one goes instead.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: red, quota: {gpu: 4}}
  - {type: queue.set, queue: default, quota: {gpu: 6}}
  - {type: job.submitted, job: large, resources: {gpu: 6}}
  - {time: 1, type: job.submitted, job: small, resources: {gpu: 2}}
  - {time: 10, type: job.submitted, job: owner, queue: red, resources: {gpu: 4}}
expect:
  - {at: 10, running: {small: 1, owner: 1}}
preempted: [large]
