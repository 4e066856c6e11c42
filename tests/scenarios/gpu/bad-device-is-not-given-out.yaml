about: A new description without the field keeps the bad devices. An empty list mends them.
events:
  - {type: node.set, node: n, resources: {gpu: 4}, bad_devices: [0, 2]}
  - {type: job.submitted, job: pair, resources: {gpu: 2}}
  - {time: 1, type: job.submitted, job: third, resources: {gpu: 1}}
  - {time: 2, type: node.set, node: n, resources: {gpu: 4}}
  - {time: 3, type: node.set, node: n, resources: {gpu: 4}, bad_devices: []}
expect:
  - {at: 2, running: {pair: 1}, devices: {pair: [1, 3]}}
  - {at: 3, running: {pair: 1, third: 1}, devices: {third: [0]}}
