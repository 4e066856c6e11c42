about: At its start_by a holder gets the largest size after lawful evictions.
events:
  - {type: node.set, node: n1, resources: {gpu: 8}}
  - {time: 0, type: job.submitted, job: top, resources: {gpu: 6}, priority: 9, time_limit: 100}
  - {time: 0, type: job.submitted, job: low, resources: {gpu: 2}}
  - {time: 5, type: job.submitted, job: h, resources: {gpu: 1}, count: 8, min_count: 4, priority: 5}
expect:
  - {at: 5, running: {top: 1, low: 1}, reserved: {h: [n1]}, start_by: {h: 100}}
  - {at: 100, running: {h: 8}}
preempted: [low]
