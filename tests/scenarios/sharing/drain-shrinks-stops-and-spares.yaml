about: A drain shrinks the elastic job, stops the one that is not preemptible, and leaves the one that requires the node.
events:
  - {type: node.set, node: n1, resources: {cpu: 3}}
  - {type: queue.set, queue: default, allow_required_node: true}
  - {type: job.submitted, job: agent, required_node: n1, resources: {cpu: 1}}
  - {type: job.submitted, job: desk, preemptible: false, resources: {cpu: 1}, run: {stop_time: 5}}
  - {type: job.submitted, job: train, count: 2, min_count: 1, elastic: true, resources: {cpu: 1}}
  - {time: 1, type: node.set, node: n2, resources: {cpu: 1}}
  - {time: 10, type: node.cordoned, node: n1, drain: true}
  - {time: 20, type: node.uncordoned, node: n1}
expect:
  - {at: 1, running: {agent: 1, desk: 1, train: 2}}
  - {at: 19, running: {agent: 1, train: 1}, nodes: {agent: [n1], train: [n2]}}
  - {at: 20, running: {agent: 1, desk: 1, train: 2}}
shrunk: [train]
