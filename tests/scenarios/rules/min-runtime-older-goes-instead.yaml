about: A protected young job is passed for an older one.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, min_runtime: 100}
  - {time: 0, type: job.submitted, job: old, resources: {gpu: 2}, priority: 1}
  - {time: 90, type: job.submitted, job: young, resources: {gpu: 2}}
  - {time: 110, type: job.submitted, job: h, resources: {gpu: 2}, priority: 5}
expect:
  - {at: 110, running: {young: 1, h: 1}}
preempted: [old]
