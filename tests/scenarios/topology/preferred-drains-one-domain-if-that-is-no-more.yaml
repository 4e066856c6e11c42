events:
  - {type: node.set, node: n1, resources: {gpu: 1}, labels: {rack: r1}}
  - {type: node.set, node: n2, resources: {gpu: 1}, labels: {rack: r2}}
  - {type: node.set, node: n3, resources: {gpu: 1}, labels: {rack: r3}}
  - {type: node.set, node: n4, resources: {gpu: 1}, labels: {rack: r2}}
  - {type: job.submitted, job: all, count: 4, resources: {gpu: 1}}
  - {time: 1, type: job.submitted, job: gang, count: 2, resources: {gpu: 1}, topology: {preferred: rack}}
expect:
  - {at: 301, reserved: {gang: [n2, n4]}}
