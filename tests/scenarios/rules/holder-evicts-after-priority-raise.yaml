about: A holder whose priority is raised evicts, although the victim has a long grace.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {time: 0, type: job.submitted, job: a, resources: {gpu: 4}, time_limit: 500, run: {stop_time: 5}, grace: 600}
  - {time: 5, type: job.submitted, job: h, resources: {gpu: 4}}
  - {time: 10, type: job.updated, job: h, priority: 5}
expect:
  - {at: 15, running: {h: 1}}
preempted: [a]
