about: An older equal does not take over a claim.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {time: 0, type: job.submitted, job: lo, resources: {gpu: 4}, run: {stop_time: 20}}
  - {time: 1, type: job.submitted, job: first, resources: {gpu: 4}, priority: 5, held: true}
  - {time: 2, type: job.submitted, job: second, resources: {gpu: 4}, priority: 5}
  - {time: 5, type: job.updated, job: first, held: false}
expect:
  - {at: 22, running: {second: 1}}
preempted: [lo]
