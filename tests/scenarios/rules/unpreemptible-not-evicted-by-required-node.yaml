about: A required node does not evict a protected job but shrinks one.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, allow_required_node: true}
  - {time: 0, type: job.submitted, job: safe, resources: {gpu: 1}, count: 4, min_count: 2, elastic: true, preemptible: false}
  - {time: 1, type: job.submitted, job: r1, resources: {gpu: 2}, required_node: n1}
  - {time: 2, type: job.submitted, job: r2, resources: {gpu: 1}, required_node: n1}
expect:
  - {at: 2, running: {safe: 2, r1: 1}, reserved: {r2: [n1]}}
shrunk: [safe]
