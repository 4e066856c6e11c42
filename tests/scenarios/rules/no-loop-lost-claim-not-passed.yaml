about: A job that lost its claim to rule 3 evicts no second victim.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: mid, resources: {gpu: 4}, queue: b, priority: 1, selector: {n: n2}}
  - {time: 1, type: job.submitted, job: lo, resources: {gpu: 4}, queue: b, selector: {n: n1}, run: {stop_time: 20}}
  - {time: 5, type: job.submitted, job: hi, resources: {gpu: 4}, queue: b, priority: 5}
  - {time: 10, type: job.submitted, job: a1, resources: {gpu: 4}, queue: a, selector: {n: n1}}
expect:
  - {at: 5, running: {mid: 1}, reserved: {hi: [n1]}}
  - {at: 100, running: {mid: 1, a1: 1}}
preempted: [lo]
