about: The two jobs of lowest priority are in two racks. Only one of them goes, with its neighbour.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}, labels: {rack: r1}}
  - {type: node.set, node: n2, resources: {gpu: 2}, labels: {rack: r2}}
  - {type: job.submitted, job: p1, priority: 1, resources: {gpu: 1}, selector: {rack: r1}}
  - {type: job.submitted, job: p4, priority: 4, resources: {gpu: 1}, selector: {rack: r1}}
  - {type: job.submitted, job: p2, priority: 2, resources: {gpu: 1}, selector: {rack: r2}}
  - {type: job.submitted, job: p3, priority: 3, resources: {gpu: 1}, selector: {rack: r2}}
  - {time: 1, type: job.submitted, job: gang, priority: 9, count: 2, resources: {gpu: 1}, topology: {required: rack}}
expect:
  - {at: 1, running: {p1: 1, p4: 1, gang: 2}, nodes: {gang: [n2]}}
preempted: [p2, p3]
