about: The victim, also partial, gets what is not owed.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: guest, resources: {gpu: 1}, count: 8, min_count: 1}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}, queue: a, count: 8, min_count: 1}
expect:
  - {at: 5, running: {j: 4, guest: 4}}
preempted: [guest]
