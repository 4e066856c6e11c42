about: One CPU is left beside the first job's reservation. The shortest job gets it, though it came last, and then the next shortest.
events:
  - {type: node.set, node: n1, resources: {cpu: 4}}
  - {type: queue.set, queue: default, backfill_order: shortest}
  - {type: job.submitted, job: base, resources: {cpu: 3}, time_limit: 100, run: {duration: 100}}
  - {time: 1, type: job.submitted, job: wide, resources: {cpu: 4}, time_limit: 500, run: {duration: 10}}
  - {type: job.submitted, job: long, resources: {cpu: 1}, time_limit: 90, run: {duration: 90}}
  - {type: job.submitted, job: middle, resources: {cpu: 1}, time_limit: 50, run: {duration: 50}}
  - {type: job.submitted, job: short, resources: {cpu: 0.75}, time_limit: 20, run: {duration: 20}}
expect:
  - {at: 1, running: {base: 1, short: 1}, start_by: {wide: 100}}
  - {at: 21, running: {base: 1, middle: 1}}
  - {at: 100, running: {wide: 1}}
  - {at: 110, running: {long: 1}}
