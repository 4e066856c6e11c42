about: At 100 the holder must leave desk its 2 of the quota of 6. The newcomer would still run then, so it waits.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {type: node.set, node: n2, resources: {gpu: 2}}
  - {type: queue.set, queue: team, quota: {gpu: 6}, allow_required_node: true, reclaim: never}
  - {type: job.submitted, job: first, queue: team, required_node: n1, resources: {gpu: 2}}
  - {type: job.submitted, job: borrower, resources: {gpu: 2}, time_limit: 100}
  - {time: 1, type: job.submitted, job: desk, queue: team, required_node: n1, preemptible: false, resources: {gpu: 2}}
  - {time: 2, type: job.submitted, job: holder, queue: team, resources: {gpu: 2}}
  - {time: 3, type: node.set, node: n3, resources: {gpu: 1}}
  - {time: 4, type: job.submitted, job: newcomer, queue: team, resources: {gpu: 1}}
expect:
  - {at: 4, running: {first: 1, borrower: 1}, start_by: {holder: 100}}
  - {at: 100, running: {first: 1, holder: 1}}
