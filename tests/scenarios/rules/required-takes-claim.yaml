about: A required node takes the room of an ordinary claim.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, allow_required_node: true}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}, run: {stop_time: 20}}
  - {time: 1, type: job.submitted, job: h, resources: {gpu: 4}, priority: 9}
  - {time: 5, type: job.submitted, job: r, resources: {gpu: 4}, required_node: n1}
expect:
  - {at: 5, running: {}, reserved: {r: [n1]}}
  - {at: 21, running: {r: 1}}
preempted: [a]
