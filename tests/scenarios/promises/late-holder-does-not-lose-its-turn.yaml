about: A slow stop makes a holder late, so that it runs into the next reservation. It still goes first, and the next keeps its place.
events:
  - {type: node.set, node: n1, resources: {cpu: 4}}
  - {type: queue.set, queue: red}
  - {type: queue.set, queue: blue}
  - {type: job.submitted, job: slow, resources: {cpu: 4}, time_limit: 100, run: {stop_time: 20}}
  - {time: 1, type: job.submitted, job: first, queue: red, resources: {cpu: 4}, time_limit: 50}
  - {time: 2, type: job.submitted, job: second, queue: blue, resources: {cpu: 4}, time_limit: 50}
  - {time: 3, type: job.submitted, job: third, resources: {cpu: 4}}
expect:
  - {at: 3, start_by: {first: 100, second: 150, third: 200}}
  - {at: 120, running: {first: 1}, start_by: {second: 150, third: 200}}
  - {at: 170, running: {second: 1}}
  - {at: 220, running: {third: 1}}
