about: A start that a later job of the step needs is not announced.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {type: queue.set, queue: a, quota: {gpu: 4}, allow_required_node: true}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: a0, resources: {gpu: 4}, queue: a, selector: {n: n2}}
  - {time: 5, type: job.submitted, job: g, resources: {gpu: 4}, queue: b, selector: {n: n1}}
  - {time: 5, type: job.submitted, job: a1, resources: {gpu: 4}, queue: a, selector: {n: n1}}
  - {time: 5, type: job.submitted, job: r, resources: {gpu: 4}, queue: b, required_node: n2}
  - {type: queue.set, queue: b, allow_required_node: true}
expect:
  - {at: 5, running: {r: 1, a1: 1}}
preempted: [a0]
