about: A second protected job gets quota back from an elastic one.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a, quota: {gpu: 4}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: a, count: 8, min_count: 2, elastic: true, preemptible: false}
  - {time: 1, type: job.submitted, job: safe, resources: {gpu: 2}, queue: a, preemptible: false}
expect:
  - {at: 1, running: {e: 6, safe: 1}}
shrunk: [e]
