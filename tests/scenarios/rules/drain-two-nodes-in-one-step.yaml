about: 'Two drains in one step take an elastic job below its minimum: it is stopped, not shrunk.'
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {type: node.set, node: n2, resources: {gpu: 2}}
  - {type: node.set, node: n3, resources: {gpu: 2}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 6, min_count: 3, elastic: true}
  - {time: 5, type: node.cordoned, node: n1, drain: true}
  - {time: 5, type: node.cordoned, node: n2, drain: true}
expect:
  - {at: 5, running: {}, reserved: {}}
