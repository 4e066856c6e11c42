about: A protected job over a lowered quota stays.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: safe, resources: {gpu: 4}, queue: a, preemptible: false}
  - {time: 5, type: queue.set, queue: a, quota: {gpu: 0}}
  - {type: queue.set, queue: b, quota: {gpu: 4}}
  - {time: 6, type: job.submitted, job: b1, resources: {gpu: 4}, queue: b}
expect:
  - {at: 10, running: {safe: 1}}
