# Pass your own: --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
executor: slurm
jobs: 50
local-cores: 2 # for the short rules that run on the launching node
retries: 2
keep-going: true
latency-wait: 60 # shared file systems show new files late
ignore-incomplete: true # outputs are atomic, and jobs of a killed launcher may still be writing them
slurm-requeue: true
slurm-status-command: squeue # sacct needs accounting, which not every cluster keeps
slurm-jobname-prefix: complabel
