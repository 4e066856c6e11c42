about: Two updates in one step that cancel out announce nothing.
events:
  - {type: node.set, node: n1, resources: {gpu: 4}}
  - {time: 0, type: job.submitted, job: e, resources: {gpu: 1}, count: 4, min_count: 1, elastic: true, run: {stop_time: 10}}
  - {time: 5, type: job.updated, job: e, counts: {main: 2}}
  - {time: 5, type: job.updated, job: e, counts: {main: 4}}
expect:
  - {at: 5, running: {e: 4}}
