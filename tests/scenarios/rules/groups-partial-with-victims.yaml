about: Groups share what evictions free in proportion.
events:
  - {type: node.set, node: n1, resources: {gpu: 10}}
  - {time: 0, type: job.submitted, job: hi, resources: {gpu: 2}, priority: 9}
  - {time: 0, type: job.submitted, job: lo, resources: {gpu: 6}}
  - {time: 5, type: job.submitted, job: h, groups: [{name: a, resources: {gpu: 1}, count: 9, min_count: 1}, {name: b, resources: {gpu: 1}, count: 5, min_count: 1}], priority: 5}
expect:
  - {at: 5, running: {hi: 1, h: {a: 5, b: 3}}}
preempted: [lo]
