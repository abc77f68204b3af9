# spoofgauge run --profile profiles/slurm
# Change the partitions to your cluster's, and add `slurm_account` if it needs one.
executor: slurm
jobs: 200
latency-wait: 60
config: [cluster=true] # do not limit jobs to the memory and cards of the node that submits them
retries: 2 # each attempt asks for more memory and time

default-resources:
  slurm_partition: cpu

set-resources:
  corrupt_neural: { slurm_partition: gpu, gpu: 1 }
  train: { slurm_partition: gpu, gpu: 1 }
  score: { slurm_partition: gpu, gpu: 1 }

set-threads:
  score: 4 # to decode ahead of the card
