# Pass your own: --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
config:
  device: cuda # each submission then asks for one GPU
resources:
  gpu: 8 # GPUs in use at once. With this set, the workflow refuses to train on the CPU.
# The rest is as in the profile slurm.
executor: slurm
jobs: 50
local-cores: 2
cores: 1
group-components: [short=10]
keep-incomplete: true
retries: 2
keep-going: true
latency-wait: 60
slurm-requeue: true
slurm-status-command: squeue
slurm-jobname-prefix: complabel
