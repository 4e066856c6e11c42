about: Jobs here need 4 CPUs for a GPU. The tightest node for the job without GPUs is the one whose GPU it would strand.
events:
  - {type: node.set, node: first, resources: {gpu: 1, cpu: 4}}
  - {type: job.submitted, job: usual, resources: {gpu: 1, cpu: 4}}
  - {time: 1, type: node.set, node: lean, resources: {gpu: 1, cpu: 4}}
  - {type: node.set, node: ample, resources: {gpu: 2, cpu: 16}}
  - {time: 2, type: job.submitted, job: shell, resources: {cpu: 4}}
expect:
  - {at: 2, nodes: {shell: [ample]}}
