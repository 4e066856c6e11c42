about: The holder of an older reservation is not bound by a younger open-ended one.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: policy.set, reserve_after: 10}
  - {type: queue.set, queue: a}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: x, resources: {gpu: 2}, run: {duration: 100}}
  - {time: 0, type: job.submitted, job: y, resources: {gpu: 2}}
  - {time: 1, type: job.submitted, job: a1, resources: {gpu: 2}, queue: a}
  - {time: 2, type: job.submitted, job: b1, resources: {gpu: 4}, queue: b}
expect:
  - {at: 20, running: {x: 1, y: 1}, reserved: {a1: [n1], b1: [n1]}}
  - {at: 100, running: {y: 1, a1: 1}, reserved: {b1: [n1]}}
