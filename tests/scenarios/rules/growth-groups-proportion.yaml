about: Growth goes to the groups in proportion.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {time: 0, type: job.submitted, job: e, groups: [{name: a, resources: {gpu: 1}, count: 9, min_count: 1}, {name: b, resources: {gpu: 1}, count: 5, min_count: 1}], elastic: true}
  - {time: 5, type: node.set, node: n2, resources: {gpu: 6}}
expect:
  - {at: 5, running: {e: {a: 5, b: 3}}}
