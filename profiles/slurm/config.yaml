# Pass your own: --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
executor: slurm
jobs: 50
local-cores: 2 # for the short rules that run on the launching node
cores: 1 # for each submission, so that the jobs of a group run in turn
group-components: [short=10] # short jobs share a submission
keep-incomplete: true # a group that fails for good keeps the records that it had finished
retries: 2
keep-going: true
latency-wait: 60 # shared file systems show new files late
slurm-requeue: true
slurm-status-command: squeue # sacct needs accounting, which not every cluster keeps
slurm-jobname-prefix: complabel
