about: Another queue has a quota on gpu, so a protected job without one is parked.
events:
  - {type: node.set, node: n1, resources: {gpu: 8, cpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 3}}
  - {time: 0, type: job.submitted, job: g, resources: {gpu: 1}, preemptible: false}
  - {time: 0, type: job.submitted, job: c, resources: {cpu: 1}, preemptible: false}
expect:
  - {at: 400, running: {c: 1}, reserved: {}}
