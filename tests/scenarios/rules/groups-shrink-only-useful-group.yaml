about: Only the group whose room is useful is shrunk.
events:
  - {type: node.set, node: n1, resources: {cpu: 4, gpu: 4}}
  - {time: 0, type: job.submitted, job: e, groups: [{name: c, resources: {cpu: 1}, count: 4, min_count: 1}, {name: g, resources: {gpu: 1}, count: 4, min_count: 1}], elastic: true}
  - {time: 5, type: job.submitted, job: h, resources: {cpu: 2}, priority: 5}
expect:
  - {at: 5, running: {e: {c: 2, g: 4}, h: 1}}
shrunk: [e]
