events:
  - {type: node.set, node: n1, resources: {gpu: 2}, labels: {rack: r1}}
  - {type: job.submitted, job: wide, count: 3, min_count: 1, elastic: true, resources: {gpu: 1}, topology: {preferred: rack}}
  - {time: 1, type: node.set, node: far, resources: {gpu: 1}, labels: {rack: r2}}
  - {type: node.set, node: near, resources: {gpu: 4}, labels: {rack: r1}}
expect:
  - {at: 1, running: {wide: 3}, nodes: {wide: [n1, near]}}
