events:
  - {type: node.set, node: a, resources: {cpu: 64}, max_tasks: 2}
  - {type: node.set, node: b, resources: {cpu: 64}, max_tasks: 1}
  - {type: job.submitted, job: three, count: 3, resources: {cpu: 0.1}, run: {duration: 5}}
  - {type: job.submitted, job: fourth, resources: {cpu: 0.1}}
expect:
  - {at: 0, running: {three: 3}}
  - {at: 5, running: {fourth: 1}}
