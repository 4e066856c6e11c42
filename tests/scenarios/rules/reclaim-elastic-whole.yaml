about: An elastic job that is not entitled at its minimum goes whole.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 8}}
  - {type: queue.set, queue: b, quota: {gpu: 2}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: b, count: 8, min_count: 3, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 8}, queue: a}
expect:
  - {at: 5, running: {j: 1}}
preempted: [e]
