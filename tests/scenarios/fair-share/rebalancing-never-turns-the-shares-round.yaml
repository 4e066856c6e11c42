about: Red has 6 of 8 GPUs in one job. Evicting it for blue's 4 would leave red the poorer, so blue waits.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: policy.set, rebalance: true}
  - {type: queue.set, queue: red}
  - {type: queue.set, queue: blue}
  - {type: job.submitted, job: red, queue: red, resources: {gpu: 6}}
  - {time: 1, type: job.submitted, job: blue, queue: blue, resources: {gpu: 4}}
expect:
  - {at: 1000, running: {red: 1}}
