events:
  - {type: node.set, node: a, resources: {gpu: 2}, flavor: a100}
  - {type: node.set, node: h, resources: {gpu: 2}, flavor: h100}
  - {type: job.submitted, job: on-a, resources: {gpu: 2}, flavors: [a100], time_limit: 100}
  - {type: job.submitted, job: on-h, resources: {gpu: 2}, flavors: [h100], time_limit: 500}
  - {time: 1, type: job.submitted, job: next, resources: {gpu: 2}, flavors: [h100, a100]}
expect:
  - {at: 1, reserved: {next: [a]}, start_by: {next: 100}}
