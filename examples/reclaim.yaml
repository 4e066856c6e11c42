# A queue takes its quota back from a borrower, by whole jobs, and no more than its quota.
#   moorage simulate examples/reclaim.yaml --decisions -
- {type: node.set, node: gpu-1, resources: {gpu: 8, cpu: 64}}
- {type: queue.set, queue: vision, quota: {gpu: 4}}
- {type: queue.set, queue: speech, quota: {gpu: 4}}

# vision uses most of the CPUs. The quotas name only GPUs, so this changes nothing about who is owed what.
- {type: job.submitted, job: decode, queue: vision, resources: {cpu: 48}, run: {duration: 3600}}

# speech uses its 4 GPUs, and borrows the other 4. Its jobs take 20 seconds to stop.
- {type: job.submitted, job: speech-1, queue: speech, resources: {gpu: 2, cpu: 2}, run: &slow {duration: 3600, stop_time: 20}}
- {time: 1, type: job.submitted, job: speech-2, queue: speech, resources: {gpu: 2, cpu: 2}, run: *slow}
- {time: 2, type: job.submitted, job: speech-3, queue: speech, resources: {gpu: 2, cpu: 2}, run: *slow}
- {time: 3, type: job.submitted, job: speech-4, queue: speech, resources: {gpu: 2, cpu: 2}, run: *slow}

# It evicts speech-4, the last to start, and starts at 120.
- {time: 100, type: job.submitted, job: vision-1, queue: vision, resources: {gpu: 2, cpu: 2}, run: {duration: 600}}

# speech-4 is still stopping, and its room counts once, for vision-1. So this evicts speech-3, and starts at 130.
- {time: 110, type: job.submitted, job: vision-2, queue: vision, resources: {gpu: 2, cpu: 2}, run: {duration: 600}}

# It would take vision past its quota, so it evicts nobody, and waits until vision-1 ends at 720.
- {time: 115, type: job.submitted, job: vision-3, queue: vision, resources: {gpu: 2, cpu: 2}, run: {duration: 600}}
