about: A claimant starts as soon as it fits anywhere.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}, run: {stop_time: 20}}
  - {time: 10, type: job.submitted, job: h, resources: {gpu: 4}, priority: 5}
  - {time: 15, type: node.set, node: n2, resources: {gpu: 4}}
expect:
  - {at: 15, running: {h: 1}, reserved: {}, nodes: {h: [n2]}}
  - {at: 30, running: {h: 1, a: 1}}
preempted: [a]
