about: A protected required job waits under the quota only.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: sys, quota: {gpu: 2}, allow_required_node: true}
  - {time: 0, type: job.submitted, job: r1, resources: {gpu: 2}, queue: sys, required_node: n1, preemptible: false}
  - {time: 1, type: job.submitted, job: r2, resources: {gpu: 2}, queue: sys, required_node: n1, preemptible: false}
  - {time: 2, type: job.submitted, job: x, resources: {gpu: 2}}
expect:
  - {at: 2, running: {r1: 1, x: 1}, reserved: {r2: []}}
