events:
  - {type: policy.set, placement: spread}
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: node.set, node: n2, resources: {gpu: 4}}
  - {type: node.set, node: n3, resources: {gpu: 4}}
  - {type: job.submitted, job: pair, count: 2, resources: {gpu: 1}}
  - {time: 1, type: job.submitted, job: one, resources: {gpu: 1}}
expect:
  - {at: 1, nodes: {pair: [n1, n2], one: [n3]}}
