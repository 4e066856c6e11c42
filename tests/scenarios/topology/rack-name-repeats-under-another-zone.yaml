about: Two racks are both named r1. They are two domains, so neither holds the pair.
events:
  - {type: policy.set, topology_levels: [zone, rack]}
  - {type: node.set, node: n1, resources: {gpu: 1}, labels: {zone: a, rack: r1}}
  - {type: node.set, node: n2, resources: {gpu: 1}, labels: {zone: b, rack: r1}}
  - {type: job.submitted, job: pair, count: 2, resources: {gpu: 1}, topology: {required: rack}}
  - {time: 1, type: node.set, node: n3, resources: {gpu: 1}, labels: {zone: b, rack: r1}}
expect:
  - {at: 0, running: {}}
  - {at: 1, nodes: {pair: [n2, n3]}}
