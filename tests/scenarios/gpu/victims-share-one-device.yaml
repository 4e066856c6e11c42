about: The two latest jobs hold a GPU between them, but on two devices. The victims are those of one device.
events:
  - {type: node.set, node: n, resources: {gpu: 2}}
  - {type: job.submitted, job: a, resources: {gpu: 0.6}, priority: 9}
  - {time: 1, type: job.submitted, job: b, resources: {gpu: 0.7}}
  - {time: 2, type: job.submitted, job: c, resources: {gpu: 0.3}}
  - {time: 3, type: job.submitted, job: d, resources: {gpu: 0.4}}
  - {time: 10, type: job.submitted, job: whole, resources: {gpu: 1}, priority: 5}
expect:
  - {at: 3, devices: {a: [0], b: [1], c: [1], d: [0]}}
  - {at: 10, running: {a: 1, d: 1, whole: 1}, devices: {whole: [1]}}
preempted: [b, c]
