about: The claims of desk and plain take the whole quota, whichever is met first. So the newcomer waits until desk has started.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {type: node.set, node: n2, resources: {gpu: 2}}
  - {type: queue.set, queue: team, quota: {gpu: 4}}
  - {type: job.submitted, job: b1, resources: {gpu: 2}, run: {stop_time: 30}}
  - {time: 1, type: job.submitted, job: b2, resources: {gpu: 2}, run: {stop_time: 30}}
  - {time: 10, type: job.submitted, job: desk, queue: team, preemptible: false, resources: {gpu: 2}}
  - {time: 11, type: job.submitted, job: plain, queue: team, resources: {gpu: 2}}
  - {time: 12, type: node.set, node: n3, resources: {gpu: 1}}
  - {time: 13, type: job.submitted, job: newcomer, queue: team, resources: {gpu: 1}}
preempted: [b1, b2]
expect:
  - {at: 13, running: {}, start_by: {desk: 40, plain: 41}}
  - {at: 41, running: {desk: 1, plain: 1, newcomer: 1}}
