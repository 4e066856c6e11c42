about: An old reservation that held room only under its limit comes to need the node. The start promised there meanwhile still holds.
events:
  - {type: node.set, node: other, resources: {fpga: 1}}
  - {type: policy.set, reserve_after: 0}
  - {type: queue.set, queue: red, limit: {fpga: 1}}
  - {type: node.set, node: n1, resources: {cpu: 4, fpga: 1}, taints: [main]}
  - {type: job.submitted, job: blocker, queue: red, resources: {fpga: 1}, run: {duration: 50}}
  - {type: job.submitted, job: service, resources: {cpu: 1}, tolerations: [main]}
  - {type: job.submitted, job: timed, resources: {cpu: 3}, tolerations: [main], time_limit: 100}
  - {time: 1, type: job.submitted, job: old, queue: red, resources: {cpu: 4, fpga: 1}, tolerations: [main]}
  - {time: 2, type: job.submitted, job: promised, resources: {cpu: 3}, tolerations: [main], time_limit: 10}
expect:
  - {at: 2, reserved: {old: [], promised: [n1]}, start_by: {old: null, promised: 100}}
  - {at: 50, reserved: {old: [n1], promised: [n1]}, start_by: {old: null, promised: 100}}
  - {at: 100, running: {service: 1, promised: 1}}
