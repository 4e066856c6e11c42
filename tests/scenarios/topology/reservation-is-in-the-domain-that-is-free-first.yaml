about: Two nodes are free at 200, but in two racks. One rack is whole at 300.
events:
  - {type: node.set, node: n1, resources: {gpu: 1}, labels: {rack: r1, host: n1}}
  - {type: node.set, node: n2, resources: {gpu: 1}, labels: {rack: r2, host: n2}}
  - {type: node.set, node: n3, resources: {gpu: 1}, labels: {rack: r2, host: n3}}
  - {type: node.set, node: n4, resources: {gpu: 1}, labels: {rack: r1, host: n4}}
  - {type: job.submitted, job: j1, resources: {gpu: 1}, selector: {host: n1}, time_limit: 100}
  - {type: job.submitted, job: j2, resources: {gpu: 1}, selector: {host: n2}, time_limit: 200}
  - {type: job.submitted, job: j3, resources: {gpu: 1}, selector: {host: n3}, time_limit: 300}
  - {type: job.submitted, job: j4, resources: {gpu: 1}, selector: {host: n4}, time_limit: 400}
  - {time: 1, type: job.submitted, job: gang, count: 2, resources: {gpu: 1}, topology: {required: rack}}
expect:
  - {at: 1, reserved: {gang: [n2, n3]}, start_by: {gang: 300}}
  - {at: 300, nodes: {gang: [n2, n3]}}
