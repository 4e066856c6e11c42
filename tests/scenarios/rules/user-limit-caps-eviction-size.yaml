about: Victims are chosen for the size that the user limit allows.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, user_limit: {gpu: 2}}
  - {time: 0, type: job.submitted, job: b, resources: {gpu: 2}, user: bob}
  - {time: 1, type: job.submitted, job: c, resources: {gpu: 2}, user: cy}
  - {time: 2, type: job.submitted, job: a, resources: {gpu: 1}, count: 4, min_count: 1, priority: 5, user: ann}
expect:
  - {at: 2, running: {b: 1, a: 2}}
preempted: [c]
