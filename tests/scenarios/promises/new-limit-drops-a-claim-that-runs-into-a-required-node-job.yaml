about: Under the new limit only one of the claims can be met. The ordinary one is due first, and still gives way.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: node.set, node: n2, resources: {gpu: 4}}
  - {type: queue.set, queue: team, allow_required_node: true}
  - {type: queue.set, queue: ops, allow_required_node: true}
  - {type: job.submitted, job: slow, required_node: n1, queue: ops, resources: {gpu: 4}, run: {stop_time: 30}}
  - {type: job.submitted, job: quick, resources: {gpu: 4}, grace: 10, run: {stop_time: 10}}
  - {time: 10, type: job.cancelled, job: slow}
  - {time: 10, type: job.cancelled, job: quick}
  - {time: 11, type: job.submitted, job: pinned, queue: team, required_node: n1, resources: {gpu: 4}}
  - {time: 12, type: job.submitted, job: plain, queue: team, resources: {gpu: 2}}
  - {time: 15, type: queue.set, queue: team, limit: {gpu: 4}, allow_required_node: true}
expect:
  - {at: 12, start_by: {pinned: 40, plain: 20}}
  - {at: 15, reserved: {pinned: [n1]}}
  - {at: 40, running: {pinned: 1}}
