about: Nothing is given if the taker would have the higher share.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {type: queue.set, queue: a}
  - {type: queue.set, queue: b}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, queue: b, count: 8, min_count: 1, elastic: true}
  - {time: 5, type: job.submitted, job: j, resources: {gpu: 5}, queue: a}
expect:
  - {at: 5, running: {e: 8}}
