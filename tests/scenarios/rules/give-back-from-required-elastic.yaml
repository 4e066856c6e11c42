about: An elastic job with a required node gives back to an equal.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {type: queue.set, queue: default, allow_required_node: true}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 4, min_count: 1, elastic: true, required_node: n1}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 1}}
expect:
  - {at: 5, running: {e: 3, j: 1}}
shrunk: [e]
