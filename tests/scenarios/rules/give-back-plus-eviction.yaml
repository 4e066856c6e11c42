about: A task of an equal and an eviction add up.
events:
  - {type: node.set, node: n1, resources: {gpu: 6}}
  - {time: 0, type: job.submitted, job: low, resources: {gpu: 2}}
  - {time: 1, type: job.submitted, job: e, resources: {gpu: 1}, count: 4, min_count: 2, elastic: true, priority: 5}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 4}, priority: 5}
expect:
  - {at: 5, running: {e: 2, j: 1}}
preempted: [low]
shrunk: [e]
