about: The urgent job starts larger than it planned, in the room of the other claim. What is left there is held for the
  gang, so that claim is dropped, and its holder makes room again.
events:
  - {type: policy.set, reserve_after: 20}
  - {type: node.set, node: n1, resources: {cpu: 4}}
  - {type: node.set, node: n2, resources: {cpu: 8, gpu: 2}}
  - {type: node.set, node: n3, resources: {cpu: 8, gpu: 2}}
  - {time: 1, type: job.submitted, job: base, resources: {cpu: 3}}
  - {time: 67, type: job.submitted, job: gang, count: 4, resources: {cpu: 0.5, gpu: 1}, run: {stop_time: 50}}
  - {time: 107, type: job.submitted, job: stretchy, count: 6, min_count: 1, elastic: true, resources: {cpu: 2}}
  - {type: job.submitted, job: serve, priority: 5, resources: {gpu: 1}}
  - {time: 111, type: job.submitted, job: modest, queue: red, resources: {cpu: 1}}
  - {time: 117, type: job.submitted, job: filler, count: 3, resources: {cpu: 1}}
  - {time: 170, type: job.submitted, job: urgent, queue: red, priority: 1, count: 2, min_count: 1, resources: {cpu: 2}}
  - {type: queue.set, queue: red}
expect:
  - {at: 170, running: {base: 1, stretchy: 3, serve: 1, filler: 3, urgent: 2, modest: 1}}
preempted: [gang]
shrunk: [stretchy]
