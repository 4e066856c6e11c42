about: A GPU is free in sum, in two parts. A job of a whole one waits until a device is empty, and the reserved device is
  given to no other part meanwhile.
events:
  - {type: node.set, node: n, resources: {gpu: 2}}
  - {type: job.submitted, job: short, resources: {gpu: 0.6}, time_limit: 100, run: {duration: 100}}
  - {time: 1, type: job.submitted, job: long, resources: {gpu: 0.5}}
  - {time: 2, type: job.submitted, job: whole, resources: {gpu: 1}}
  - {time: 3, type: job.submitted, job: small, resources: {gpu: 0.4}}
  - {time: 4, type: job.submitted, job: more, resources: {gpu: 0.4}}
expect:
  - {at: 4, running: {short: 1, long: 1, small: 1}, devices: {short: [0], long: [1], small: [1]}, start_by: {whole: 100}}
  - {at: 100, running: {long: 1, small: 1, whole: 1}, devices: {whole: [0]}}
