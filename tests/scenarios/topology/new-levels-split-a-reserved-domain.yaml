about: With zones above racks, the two nodes are no longer in one rack, so the promise cannot be kept.
events:
  - {type: node.set, node: a, resources: {cpu: 8}, labels: {zone: a, rack: r0}}
  - {type: node.set, node: b, resources: {cpu: 8}, labels: {zone: b, rack: r0}}
  - {type: job.submitted, job: first, resources: {cpu: 6}, time_limit: 200}
  - {time: 1, type: job.submitted, job: gang, count: 3, resources: {cpu: 3}, topology: {required: rack}}
  - {time: 2, type: policy.set, topology_levels: [zone, rack]}
expect:
  - {at: 1, reserved: {gang: [a, b]}}
  - {at: 2, reserved: {}}
