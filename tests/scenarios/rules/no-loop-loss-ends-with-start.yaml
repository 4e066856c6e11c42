about: After its next start a reclaimed job outranks as before.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: hi, resources: {gpu: 4}, queue: b, priority: 5}
  - {time: 1, type: job.submitted, job: lo, resources: {gpu: 4}, queue: b}
  - {time: 5, type: job.submitted, job: a1, resources: {gpu: 4}, queue: a, selector: {n: n1}, run: {duration: 10}}
  - {time: 30, type: node.removed, node: n1}
expect:
  - {at: 15, running: {hi: 1, lo: 1}}
  - {at: 30, running: {hi: 1}}
preempted: [hi, lo]
