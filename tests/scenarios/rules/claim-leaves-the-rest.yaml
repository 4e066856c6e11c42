about: Another job starts if the claimed room is still there afterwards.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 6}, run: {stop_time: 20}}
  - {time: 10, type: job.submitted, job: h, resources: {gpu: 4}, priority: 5}
  - {time: 11, type: job.submitted, job: s, resources: {gpu: 2}}
expect:
  - {at: 11, running: {s: 1}}
  - {at: 30, running: {h: 1, s: 1}}
preempted: [a]
