about: The higher priority grows first.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {time: 0, type: job.submitted, job: lo, resources: {gpu: 1}, count: 1, min_count: 1, elastic: true}
  - {time: 0, type: job.submitted, job: hi, resources: {gpu: 1}, count: 1, min_count: 1, elastic: true, priority: 1}
  - {time: 5, type: job.updated, job: lo, counts: {main: 6}}
  - {time: 5, type: job.updated, job: hi, counts: {main: 6}}
  - {time: 10, type: node.set, node: n2, resources: {gpu: 6}}
expect:
  - {at: 10, running: {hi: 6, lo: 2}}
