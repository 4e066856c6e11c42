about: Within min_runtime a job is shrunk, and evicted only afterwards.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, min_runtime: 100}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 4, min_count: 2, elastic: true}
  - {time: 5, type: job.submitted, job: h1, resources: {gpu: 2}, priority: 5}
  - {time: 6, type: job.submitted, job: h2, resources: {gpu: 2}, priority: 5}
expect:
  - {at: 99, running: {e: 2, h1: 1}}
  - {at: 100, running: {h1: 1, h2: 1}}
preempted: [e]
shrunk: [e]
