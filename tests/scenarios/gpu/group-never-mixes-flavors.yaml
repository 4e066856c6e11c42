events:
  - {type: node.set, node: a, resources: {gpu: 2}, flavor: a100}
  - {type: node.set, node: h, resources: {gpu: 3}, flavor: h100}
  - {type: job.submitted, job: four, count: 4, resources: {gpu: 1}}
  - {time: 1, type: job.submitted, job: most, count: 4, min_count: 1, resources: {gpu: 1}, flavors: [a100, h100]}
expect:
  - {at: 1, running: {most: 3}, nodes: {most: [h]}}
