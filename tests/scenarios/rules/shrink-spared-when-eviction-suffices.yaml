about: A shrink is spared when the eviction alone is enough.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {time: 0, type: job.submitted, job: big, resources: {gpu: 5}}
  - {time: 1, type: job.submitted, job: e, resources: {gpu: 1}, count: 3, min_count: 1, elastic: true}
  - {time: 5, type: job.submitted, job: h, resources: {gpu: 4}, priority: 5}
expect:
  - {at: 5, running: {e: 3, h: 1}}
preempted: [big]
