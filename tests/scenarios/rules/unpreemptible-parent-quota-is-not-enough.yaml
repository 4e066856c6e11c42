about: A protected job must be entitled at its own queue.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: org, quota: {gpu: 8}}
  - {type: queue.set, queue: a, parent: org}
  - {time: 0, type: job.submitted, job: safe, resources: {gpu: 1}, queue: a, preemptible: false}
expect:
  - {at: 400, running: {}, reserved: {}}
