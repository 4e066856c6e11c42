about: A claim whose node goes is made again elsewhere.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}, priority: 1, selector: {n: n2}, run: {stop_time: 20}}
  - {time: 1, type: job.submitted, job: b, resources: {gpu: 4}, selector: {n: n1}, run: {stop_time: 20}}
  - {time: 5, type: job.submitted, job: h, resources: {gpu: 4}, priority: 5}
  - {time: 10, type: node.removed, node: n1}
expect:
  - {at: 10, running: {}, reserved: {h: [n2]}, start_by: {h: 40}}
  - {at: 30, running: {h: 1}}
preempted: [a, b]
