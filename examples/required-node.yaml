# Two jobs require the same node. They reserve it together, make room, and start there before anything else.
#   moorage simulate examples/required-node.yaml --decisions -
- {type: node.set, node: gpu-1, resources: {gpu: 4, cpu: 8}, labels: {rack: a}}
- {type: node.set, node: gpu-2, resources: {gpu: 4, cpu: 8}, labels: {rack: b}}
- {type: queue.set, queue: system, allow_required_node: true}
- {type: queue.set, queue: research}
- {type: queue.set, queue: tools, order: greedy}

# Each takes the GPUs of one node.
- {type: job.submitted, job: batch, resources: {gpu: 4}, selector: {rack: a}, time_limit: 600,
   run: {duration: 500, stop_time: 20}}
- {type: job.submitted, job: long, resources: {gpu: 4}, selector: {rack: b}, time_limit: 1200, run: {duration: 1100}}

# It reserves gpu-1, which will be free first.
- {time: 10, type: job.submitted, job: waiter, queue: research, resources: {gpu: 4}, time_limit: 600, run: {duration: 500}}

# They evict batch, and each reserves gpu-1, once. The reservation of waiter moves to gpu-2. Both start at 120.
- {time: 100, type: job.submitted, job: burn-in, queue: system, required_node: gpu-1, resources: {gpu: 2}, run: {duration: 1800}}
- {type: job.submitted, job: probe, queue: system, required_node: gpu-1, resources: {gpu: 2}, run: {duration: 1800}}

# gpu-1 has the CPU that it asks for, but nothing starts there until those two have.
- {time: 110, type: job.submitted, job: small, queue: tools, resources: {cpu: 1}, selector: {rack: a},
   run: {duration: 60}}
