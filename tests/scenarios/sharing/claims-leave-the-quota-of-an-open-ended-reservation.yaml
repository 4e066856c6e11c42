about: Of a quota of 6, desk has reserved 2 and 2 are in use. That leaves room for one claim of 2, and the other job gets none.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {type: node.set, node: n2, resources: {gpu: 4}}
  - {type: queue.set, queue: team, quota: {gpu: 6}, allow_required_node: true}
  - {type: job.submitted, job: first, queue: team, required_node: n1, resources: {gpu: 2}}
  - {type: job.submitted, job: borrower, resources: {gpu: 4}, run: {stop_time: 30}}
  - {time: 1, type: job.submitted, job: desk, queue: team, required_node: n1, preemptible: false, resources: {gpu: 2}}
  - {time: 10, type: job.submitted, job: one, queue: team, resources: {gpu: 2}}
  - {time: 10, type: job.submitted, job: two, queue: team, resources: {gpu: 2}}
preempted: [borrower]
expect:
  - {at: 10, reserved: {desk: [n1], one: [n2]}}
  - {at: 40, running: {first: 1, one: 1}}
