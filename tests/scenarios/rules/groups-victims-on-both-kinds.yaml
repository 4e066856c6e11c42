about: A job of two groups evicts on two kinds of node.
events:
  - {type: node.set, node: c1, resources: {cpu: 8}}
  - {type: node.set, node: g1, resources: {gpu: 4}}
  - {time: 0, type: job.submitted, job: cj, resources: {cpu: 8}}
  - {time: 0, type: job.submitted, job: g1j, resources: {gpu: 2}}
  - {time: 1, type: job.submitted, job: g2j, resources: {gpu: 2}}
  - {time: 5, type: job.submitted, job: h, groups: [{name: ps, resources: {cpu: 4}, count: 1}, {name: w, resources: {gpu: 2}, count: 1}], priority: 5}
expect:
  - {at: 5, running: {g1j: 1, h: 2}}
preempted: [cj, g2j]
