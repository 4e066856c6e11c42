events:
  - {type: node.set, node: whole, resources: {gpu: 2}, whole_gpus: true}
  - {type: job.submitted, job: half, resources: {gpu: 0.5}}
  - {type: job.submitted, job: one, resources: {gpu: 1}}
  - {time: 1, type: node.set, node: shared, resources: {gpu: 1}}
expect:
  - {at: 0, running: {one: 1}, reserved: {}}
  - {at: 1, nodes: {one: [whole], half: [shared]}}
