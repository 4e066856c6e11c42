about: Its task runs on, and costs the node's good devices nothing.
events:
  - {type: node.set, node: n, resources: {gpu: 2}}
  - {type: job.submitted, job: first, resources: {gpu: 1}, run: {duration: 50}}
  - {time: 1, type: node.set, node: n, resources: {gpu: 2}, bad_devices: [0]}
  - {time: 2, type: job.submitted, job: second, resources: {gpu: 1}}
  - {time: 3, type: job.submitted, job: third, resources: {gpu: 1}}
expect:
  - {at: 3, running: {first: 1, second: 1}, devices: {first: [0], second: [1]}}
  - {at: 50, running: {second: 1}}
