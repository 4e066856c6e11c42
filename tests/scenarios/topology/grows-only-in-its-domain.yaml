events:
  - {type: node.set, node: n1, resources: {gpu: 2}, labels: {rack: r1}}
  - {type: job.submitted, job: wide, count: 8, min_count: 1, elastic: true, resources: {gpu: 1}, topology: {required: rack}}
  - {time: 1, type: node.set, node: n2, resources: {gpu: 4}, labels: {rack: r2}}
  - {time: 2, type: node.set, node: n3, resources: {gpu: 1}, labels: {rack: r1}}
expect:
  - {at: 1, running: {wide: 2}}
  - {at: 2, running: {wide: 3}, nodes: {wide: [n1, n3]}}
