about: Both holders will start when the slow stop ends, though their slots do not overlap. Nothing is left for a newcomer.
events:
  - {type: node.set, node: n1, resources: {cpu: 6}}
  - {type: queue.set, queue: other}
  - {type: job.submitted, job: slow, resources: {cpu: 4}, time_limit: 100, run: {stop_time: 30}}
  - {time: 1, type: job.submitted, job: late, resources: {cpu: 3}, time_limit: 10}
  - {time: 115, type: job.submitted, job: next, queue: other, resources: {cpu: 3}}
  - {time: 125, type: job.submitted, job: newcomer, queue: other, resources: {cpu: 2}}
expect:
  - {at: 129, running: {}, start_by: {late: 100, next: 130}}
  - {at: 130, running: {late: 1, next: 1}}
  - {at: 140, running: {next: 1, newcomer: 1}}
