about: An old holder is not bound by a younger open-ended reservation, but a job with a promised start is. The old one
  does not take the room that both need then.
events:
  - {type: node.set, node: n1, resources: {cpu: 8, gpu: 1, fpga: 2}}
  - {type: policy.set, reserve_after: 0}
  - {type: queue.set, queue: red, limit: {fpga: 1}}
  - {type: queue.set, queue: blue}
  - {type: job.submitted, job: blocker, queue: red, resources: {fpga: 1}, run: {duration: 50}}
  - {type: job.submitted, job: service, resources: {cpu: 2, gpu: 1}}
  - {type: job.submitted, job: timed, resources: {cpu: 4}, time_limit: 100}
  - {time: 1, type: job.submitted, job: old, queue: red, resources: {cpu: 2, fpga: 1}}
  - {time: 2, type: job.submitted, job: middle, queue: blue, resources: {cpu: 2, gpu: 1}}
  - {time: 3, type: job.submitted, job: promised, resources: {cpu: 4}, time_limit: 10}
expect:
  - {at: 3, start_by: {old: null, middle: null, promised: 100}}
  - {at: 50, running: {service: 1, timed: 1}, start_by: {promised: 100}}
  - {at: 100, running: {service: 1, promised: 1, old: 1}}
