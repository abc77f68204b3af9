# spoofgauge run --profile profiles/slurm
# Change the partitions to your cluster's, and add `default-resources: {slurm_account: NAME}` if it needs one.
executor: slurm
jobs: 200
latency-wait: 60
retries: 2 # each attempt asks for more memory and time, and goes on where the last one stopped
config:
  - cluster=true # do not limit jobs to the memory and cards of the node that submits them
  - cpu_partition=cpu
  - gpu_partition=gpu # or none, for a cluster without cards
