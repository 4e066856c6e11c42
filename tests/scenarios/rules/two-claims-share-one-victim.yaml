about: A second job counts on what the first does not claim of a victim.
events:
  - {type: node.set, node: n1, resources: {gpu: 6}}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 2}, priority: 1}
  - {time: 1, type: job.submitted, job: b, resources: {gpu: 4}, run: {stop_time: 20}}
  - {time: 5, type: job.submitted, job: h1, resources: {gpu: 2}, priority: 5}
  - {time: 6, type: job.submitted, job: h2, resources: {gpu: 2}, priority: 5}
expect:
  - {at: 6, running: {a: 1}, reserved: {h1: [n1], h2: [n1]}}
  - {at: 25, running: {a: 1, h1: 1, h2: 1}}
preempted: [b]
