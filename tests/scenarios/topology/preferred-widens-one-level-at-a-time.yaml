about: No rack holds the four tasks. Zone a holds them in three racks, and zone b in two.
events:
  - {type: policy.set, topology_levels: [zone, rack]}
  - {type: node.set, node: a1, resources: {gpu: 2}, labels: {zone: a, rack: r1}}
  - {type: node.set, node: a2, resources: {gpu: 1}, labels: {zone: a, rack: r2}}
  - {type: node.set, node: a3, resources: {gpu: 1}, labels: {zone: a, rack: r3}}
  - {type: node.set, node: b1, resources: {gpu: 3}, labels: {zone: b, rack: r1}}
  - {type: node.set, node: b2, resources: {gpu: 2}, labels: {zone: b, rack: r2}}
  - {type: job.submitted, job: four, count: 4, resources: {gpu: 1}, topology: {preferred: rack}}
expect:
  - {at: 0, nodes: {four: [b1, b2]}}
