about: A protected elastic job whose minimum is above the quota is parked.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 2}, order: fifo}
  - {time: 0, type: job.submitted, job: safe, resources: {gpu: 1}, queue: a, count: 8, min_count: 3, elastic: true, preemptible: false}
  - {time: 1, type: job.submitted, job: b, resources: {gpu: 1}, queue: a}
expect:
  - {at: 400, running: {b: 1}, reserved: {}}
