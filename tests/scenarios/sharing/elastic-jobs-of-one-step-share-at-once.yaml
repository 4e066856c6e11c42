about: The first job would take all four GPUs and then give one back. Only the net result is announced, so nothing is shrunk.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: job.submitted, job: first, count: 4, min_count: 1, elastic: true, resources: {gpu: 1}, run: {stop_time: 20}}
  - {type: job.submitted, job: second, resources: {gpu: 1}}
expect:
  - {at: 0, running: {first: 3, second: 1}, reserved: {}}
