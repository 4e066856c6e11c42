about: The nodes alternate between the racks, so taking them in order would break both.
events:
  - {type: policy.set, topology_levels: [rack]}
  - {type: node.set, node: n1, resources: {gpu: 1}, labels: {rack: r1}}
  - {type: node.set, node: n2, resources: {gpu: 1}, labels: {rack: r2}}
  - {type: node.set, node: n3, resources: {gpu: 1}, labels: {rack: r1}}
  - {type: node.set, node: n4, resources: {gpu: 1}, labels: {rack: r2}}
  - {type: job.submitted, job: one, resources: {gpu: 1}}
  - {time: 1, type: job.submitted, job: two, resources: {gpu: 1}}
  - {time: 2, type: job.submitted, job: gang, count: 2, resources: {gpu: 1}, topology: {required: rack}}
expect:
  - {at: 2, running: {one: 1, two: 1, gang: 2}, same: {gang: rack}}
