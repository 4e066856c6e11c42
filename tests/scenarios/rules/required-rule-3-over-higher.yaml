about: A required node may reclaim from a higher priority by rule 3.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: sys, quota: {gpu: 2}, allow_required_node: true}
  - {time: 0, type: job.submitted, job: a1, resources: {gpu: 4}, priority: 9}
  - {time: 2, type: job.submitted, job: r, resources: {gpu: 1}, queue: sys, required_node: n1}
expect:
  - {at: 2, running: {r: 1}}
preempted: [a1]
