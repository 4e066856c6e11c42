# A job that asks for 9 tasks can have 3. It evicts for those 3, and is charged for those 3.
#   moorage simulate examples/partial-admission.yaml --decisions -
- {type: node.set, node: gpu-1, resources: {gpu: 16}}
- {type: queue.set, queue: team, limit: {gpu: 9}}

# Together they fill the queue's limit.
- {type: job.submitted, job: vital, queue: team, priority: 10, count: 6, resources: {gpu: 1}, run: {duration: 600}}
- {type: job.submitted, job: filler, queue: team, count: 3, resources: {gpu: 1}, run: {duration: 3600, stop_time: 10}}

# It may evict filler, but not vital. So it claims room for 3 tasks, and starts with them at 70. The queue then uses
# 6 + 3 = 9 GPUs, not 6 + 9.
- {time: 60, type: job.submitted, job: wide, queue: team, priority: 5, count: 9, min_count: 2, resources: {gpu: 1},
   run: {duration: 1200}}

# When vital ends at 600, all its 6 GPUs are free under the limit: filler returns, and this starts beside it. wide is not
# elastic, and keeps its size.
- {time: 120, type: job.submitted, job: later, queue: team, count: 3, resources: {gpu: 1}, run: {duration: 600}}
