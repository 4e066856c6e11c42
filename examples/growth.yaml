# An elastic job grows into the room that its neighbour leaves, without a restart. A job that arrives just then wins.
#   moorage simulate examples/growth.yaml --decisions -
- {type: node.set, node: gpu-1, resources: {gpu: 4}}

# They run on 2 GPUs each. At 600 short ends, and a resize takes long to 4 tasks, still in its first attempt.
- {type: job.submitted, job: short, elastic: true, count: 2, min_count: 1, resources: {gpu: 1}, run: {duration: 600}}
- {type: job.submitted, job: long, elastic: true, count: 4, min_count: 2, resources: {gpu: 1}, run: {duration: 1200}}

# The same again, later.
- {time: 3000, type: job.submitted, job: short-2, elastic: true, count: 2, min_count: 1, resources: {gpu: 1},
   run: {duration: 600}}
- {type: job.submitted, job: long-2, elastic: true, count: 4, min_count: 2, resources: {gpu: 1}, run: {duration: 1200}}

# It arrives in the step in which short-2 ends, and gets the 2 GPUs. long-2 grows only when it has run, at 3900.
- {time: 3600, type: job.submitted, job: newcomer, count: 2, resources: {gpu: 1}, run: {duration: 300}}
