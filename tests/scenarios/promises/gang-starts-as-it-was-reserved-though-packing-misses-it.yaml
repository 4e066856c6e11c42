about: A gang of two groups comes to fit as it was reserved, but not in any way that packing tries. It starts.
events:
  - {type: node.set, node: n0, resources: {cpu: 11}}
  - {type: node.set, node: n1, resources: {cpu: 9}}
  - {type: node.set, node: n2, resources: {cpu: 6}}
  - {type: job.submitted, job: a, resources: {cpu: 2}, time_limit: 10}
  - {type: job.submitted, job: b, resources: {cpu: 6}, time_limit: 10}
  - {type: job.submitted, job: c, resources: {cpu: 5}, time_limit: 20}
  - {type: job.submitted, job: long, resources: {cpu: 3}, time_limit: 500}
  - {time: 1, type: job.submitted, job: gang, groups: [
      {name: small, count: 3, resources: {cpu: 3}},
      {name: large, count: 3, resources: {cpu: 4}}]}
expect:
  - {at: 19, running: {c: 1, long: 1}, reserved: {gang: [n0, n1, n2]}}
  - {at: 20, running: {long: 1, gang: 6}}
