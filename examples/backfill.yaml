# A large gang is promised a start, and only what cannot delay it runs in the gap.
#   moorage simulate examples/backfill.yaml --decisions -
- {type: node.set, node: gpu-1, resources: {gpu: 8}}
- {type: node.set, node: gpu-2, resources: {gpu: 8}}

# Starts at once, on 12 of the 16 GPUs. It must end within 2 hours, and does after 100 minutes.
- {type: job.submitted, job: train, count: 3, resources: {gpu: 4}, time_limit: 2h, run: {duration: 100m}}

# Needs every GPU. It is promised a start by 2 hours, and starts as soon as train ends.
- {time: 60, type: job.submitted, job: large, count: 2, resources: {gpu: 8}, time_limit: 4h, run: {duration: 1h}}

# Fits now, but could still be running at the promised time, so it waits until large has run.
- {time: 120, type: job.submitted, job: long, resources: {gpu: 4}, time_limit: 8h, run: {duration: 5h}}

# Ends in time, so it starts at once.
- {time: 180, type: job.submitted, job: quick, resources: {gpu: 4}, time_limit: 30m, run: {duration: 20m}}
