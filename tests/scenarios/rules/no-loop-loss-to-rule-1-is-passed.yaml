about: A job evicted for a required node may evict in turn.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}, labels: {n: n1}}
  - {type: node.set, node: n2, resources: {gpu: 4}, labels: {n: n2}}
  - {type: queue.set, queue: default, allow_required_node: true}
  - {time: 0, type: job.submitted, job: hi, resources: {gpu: 4}, priority: 5}
  - {time: 1, type: job.submitted, job: lo, resources: {gpu: 4}}
  - {time: 5, type: job.submitted, job: r, resources: {gpu: 4}, priority: 5, required_node: n1}
expect:
  - {at: 5, running: {r: 1, hi: 1}}
preempted: [hi, lo]
