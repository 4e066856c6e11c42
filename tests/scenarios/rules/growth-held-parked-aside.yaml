about: Held, parked and backing-off jobs do not stop growth.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 6, min_count: 1, elastic: true}
  - {time: 1, type: job.submitted, job: h, resources: {gpu: 1}, held: true}
  - {time: 1, type: job.submitted, job: p, resources: {gpu: 99}}
  - {time: 10, type: node.set, node: n2, resources: {gpu: 2}}
expect:
  - {at: 10, running: {e: 4}}
