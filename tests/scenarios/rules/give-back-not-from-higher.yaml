about: A higher priority gives nothing.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 8, min_count: 1, elastic: true, priority: 1}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}}
expect:
  - {at: 5, running: {e: 8}}
