about: The small job would waste less beside the large node's many CPUs, but only that can hold a job whose like has not been seen.
events:
  - {type: node.set, node: large, resources: {gpu: 2, cpu: 16}}
  - {type: node.set, node: a, resources: {gpu: 2, cpu: 4}}
  - {type: node.set, node: b, resources: {gpu: 2, cpu: 4}}
  - {type: node.set, node: c, resources: {gpu: 2, cpu: 4}}
  - {type: node.set, node: d, resources: {gpu: 2, cpu: 4}}
  - {type: node.set, node: e, resources: {gpu: 2, cpu: 4}}
  - {type: node.set, node: f, resources: {gpu: 2, cpu: 4}}
  - {type: node.set, node: g, resources: {gpu: 2, cpu: 4}}
  - {type: node.set, node: h, resources: {gpu: 2, cpu: 4}}
  - {type: node.set, node: i, resources: {gpu: 2, cpu: 4}}
  - {type: node.set, node: j, resources: {gpu: 2, cpu: 4}}
  - {type: job.submitted, job: light, resources: {gpu: 1, cpu: 2}, held: true}
  - {time: 1, type: job.submitted, job: heavy, resources: {gpu: 1, cpu: 3}}
  - {time: 2, type: job.submitted, job: huge, resources: {gpu: 2, cpu: 16}}
expect:
  - {at: 2, nodes: {heavy: [a], huge: [large]}}
