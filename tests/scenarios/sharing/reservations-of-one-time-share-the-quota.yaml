about: The job that requires the node will use the whole quota from 100, so the one that may not borrow is promised 150.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {type: node.set, node: n2, resources: {gpu: 2}}
  - {type: queue.set, queue: team, quota: {gpu: 2}, allow_required_node: true}
  - {type: job.submitted, job: first, queue: team, required_node: n1, resources: {gpu: 2}, time_limit: 100}
  - {time: 1, type: job.submitted, job: second, queue: team, required_node: n1, resources: {gpu: 2}, time_limit: 50}
  - {time: 2, type: job.submitted, job: desk, queue: team, preemptible: false, resources: {gpu: 2}}
expect:
  - {at: 2, running: {first: 1}, start_by: {second: 100, desk: 150}}
  - {at: 150, running: {desk: 1}}
