about: Evictions leave the kept room idle.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 2}, keep: {gpu: 2}}
  - {time: 0, type: job.submitted, job: x, resources: {gpu: 3}}
  - {time: 1, type: job.submitted, job: y, resources: {gpu: 3}}
  - {time: 2, type: job.submitted, job: h, resources: {gpu: 4}, priority: 5}
expect:
  - {at: 2, running: {h: 1}}
preempted: [x, y]
