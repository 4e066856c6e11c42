# A gang starts whole and is evicted whole, and nobody is evicted for a job that would not then fit on real nodes.
#   moorage simulate examples/gangs.yaml --decisions -
- {type: node.set, node: gpu-1, resources: {gpu: 4}, labels: {rack: a}}
- {type: node.set, node: gpu-2, resources: {gpu: 4}, labels: {rack: b}}

# serve takes half of each node, and train, a gang of two, the other halves.
- type: job.submitted
  job: serve
  priority: 10
  groups:
    - {name: a, resources: {gpu: 2}, selector: {rack: a}}
    - {name: b, resources: {gpu: 2}, selector: {rack: b}}
  run: {duration: 3600}
- {type: job.submitted, job: train, count: 2, resources: {gpu: 2}, run: {duration: 1200, stop_time: 10}}

# Evicting train would free the 4 GPUs that it asks for, but not on one node. Nobody is touched.
- {time: 60, type: job.submitted, job: tall, priority: 5, resources: {gpu: 4}}
- {time: 120, type: job.cancelled, job: tall}

# It needs the room of only one task of train, but one preempt stops both. It starts at 190. The other 2 GPUs stay idle,
# since train cannot start by halves: it returns whole at 490.
- {time: 180, type: job.submitted, job: urgent, priority: 5, count: 2, resources: {gpu: 1}, run: {duration: 300}}
