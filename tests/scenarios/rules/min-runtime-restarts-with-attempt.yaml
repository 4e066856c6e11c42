about: min_runtime counts from each admission.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, min_runtime: 100}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}}
  - {time: 100, type: job.submitted, job: h1, resources: {gpu: 4}, priority: 5, run: {duration: 10}}
  - {time: 120, type: job.submitted, job: h2, resources: {gpu: 4}, priority: 5}
expect:
  - {at: 209, running: {a: 1}}
  - {at: 210, running: {h2: 1}}
preempted: [a, a]
