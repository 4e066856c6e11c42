about: Growth may use reserved room if the job ends by then.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: f1, resources: {gpu: 4}, queue: b, time_limit: 100}
  - {time: 0, type: job.submitted, job: f2, resources: {gpu: 3}, queue: b, time_limit: 100, run: {duration: 10}}
  - {time: 1, type: job.submitted, job: e, resources: {gpu: 1}, queue: a, count: 4, min_count: 1, elastic: true, time_limit: 99}
  - {time: 2, type: job.submitted, job: big, resources: {gpu: 7}, queue: b}
expect:
  - {at: 10, running: {f1: 1, e: 4}, reserved: {big: [n1]}}
  - {at: 100, running: {big: 1}}
