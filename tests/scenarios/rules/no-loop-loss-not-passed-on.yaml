about: A reclaimed job does not evict a lower priority of its queue while not entitled.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: hi, resources: {gpu: 4}, queue: b, priority: 5}
  - {time: 1, type: job.submitted, job: lo, resources: {gpu: 4}, queue: b}
  - {time: 5, type: job.submitted, job: a1, resources: {gpu: 4}, queue: a, selector: {n: n1}}
expect:
  - {at: 0, running: {hi: 1}, nodes: {hi: [n1]}}
  - {at: 500, running: {a1: 1, lo: 1}}
preempted: [hi]
