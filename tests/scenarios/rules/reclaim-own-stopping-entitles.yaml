about: A stopping task of the own queue no longer counts against entitlement.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: a0, resources: {gpu: 2}, queue: a, selector: {n: n1}, run: {stop_time: 20}}
  - {time: 0, type: job.submitted, job: g, resources: {gpu: 4}}
  - {time: 4, type: job.cancelled, job: a0}
  - {time: 5, type: job.submitted, job: a1, resources: {gpu: 4}, queue: a}
expect:
  - {at: 5, running: {a1: 1}}
preempted: [g]
