about: From 50 the plain job would still run at 100, when the pinned one needs the whole limit. It moves behind that one.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: node.set, node: n2, resources: {gpu: 4}}
  - {type: queue.set, queue: team, allow_required_node: true}
  - {type: queue.set, queue: ops, allow_required_node: true}
  - {type: job.submitted, job: long, queue: ops, required_node: n1, resources: {gpu: 4}, time_limit: 100}
  - {type: job.submitted, job: short, resources: {gpu: 4}, time_limit: 50}
  - {time: 1, type: job.submitted, job: pinned, queue: team, required_node: n1, resources: {gpu: 4}, time_limit: 30}
  - {time: 2, type: job.submitted, job: plain, queue: team, resources: {gpu: 2}}
  - {time: 15, type: queue.set, queue: team, limit: {gpu: 4}, allow_required_node: true}
expect:
  - {at: 2, start_by: {pinned: 100, plain: 50}}
  - {at: 15, start_by: {pinned: 100, plain: 130}}
  - {at: 100, running: {pinned: 1}}
