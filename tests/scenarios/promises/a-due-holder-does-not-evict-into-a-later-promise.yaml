about: At 100, `due` could have a third task by evicting `low`. It would then start, and end, a grace later, when `next` is promised its GPUs.
events:
  - {type: node.set, node: n, resources: {cpu: 2, gpu: 2}}
  - {type: queue.set, queue: other}
  - {type: job.submitted, job: low, priority: -1, resources: {cpu: 1}, run: {stop_time: 30}}
  - {type: job.submitted, job: first, priority: 1, resources: {gpu: 2}, time_limit: 100}
  - time: 1
    type: job.submitted
    job: due
    time_limit: 100
    groups: [{name: a, resources: {gpu: 2}}, {name: b, count: 2, min_count: 1, resources: {cpu: 1}}]
  - {time: 2, type: job.submitted, job: next, queue: other, resources: {gpu: 2}}
expect:
  - {at: 100, running: {low: 1, due: {a: 1, b: 1}}}
  - {at: 200, running: {low: 1, next: 1}}
