about: At 115 the late job has yet to run for 10 s, though its slot ended at 110. The next is promised no start before 125.
events:
  - {type: node.set, node: n1, resources: {cpu: 4}}
  - {type: queue.set, queue: other}
  - {type: job.submitted, job: slow, resources: {cpu: 4}, time_limit: 100, run: {stop_time: 30}}
  - {time: 1, type: job.submitted, job: late, resources: {cpu: 4}, time_limit: 10}
  - {time: 115, type: job.submitted, job: next, queue: other, resources: {cpu: 4}}
expect:
  - {at: 129, running: {}, start_by: {late: 100, next: 125}}
  - {at: 130, running: {late: 1}, start_by: {next: 125}}
  - {at: 140, running: {next: 1}}
