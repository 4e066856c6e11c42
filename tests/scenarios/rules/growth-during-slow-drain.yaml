about: A drained elastic job grows into idle room at once.
events:
  - {type: node.set, node: n1, resources: {gpu: 2}}
  - {type: node.set, node: n2, resources: {gpu: 2}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 4, min_count: 2, elastic: true, run: {stop_time: 20}}
  - {time: 1, type: node.set, node: n3, resources: {gpu: 2}}
  - {time: 5, type: node.cordoned, node: n1, drain: true}
expect:
  - {at: 5, running: {e: 4}}
shrunk: [e]
