events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {rack: r1}}
  - {type: job.submitted, job: low, resources: {gpu: 2}}
  - {time: 1, type: node.set, node: n2, resources: {gpu: 2}, labels: {rack: r2}}
  - {type: job.submitted, job: high, priority: 9, count: 4, min_count: 2, resources: {gpu: 1}, topology: {preferred: rack}}
expect:
  - {at: 1, running: {low: 1, high: 4}, nodes: {high: [n1, n2]}}
