about: With preempt never only the minimum is given.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: default, preempt: never}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 8, min_count: 1, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, count: 6, min_count: 2, priority: 9}
expect:
  - {at: 5, running: {e: 6, j: 2}}
shrunk: [e]
