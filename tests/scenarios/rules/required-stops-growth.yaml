about: Nothing grows onto a node that is required.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: sys, allow_required_node: true}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: f, resources: {gpu: 2}, queue: a, priority: 5, run: {duration: 10}}
  - {time: 1, type: job.submitted, job: e, resources: {gpu: 1}, queue: a, count: 4, min_count: 2, elastic: true, priority: 5}
  - {time: 2, type: job.submitted, job: r, resources: {gpu: 3}, queue: sys, required_node: n1}
  - {time: 20, type: job.cancelled, job: r}
expect:
  - {at: 10, running: {e: 2}, reserved: {r: [n1]}}
  - {at: 20, running: {e: 4}, reserved: {}}
