# For any scheduler: copy this folder, and replace the three commands, which are written for Slurm.
executor: cluster-generic
# It gets the job script as its last argument, and must print only the job's id.
cluster-generic-submit-cmd: >-
  mkdir -p .snakemake/cluster_logs &&
  sbatch --parsable --job-name=complabel --output=.snakemake/cluster_logs/%j.log
  --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: scancel
jobs: 50
local-cores: 2 # for the short rules that run on the launching node
max-status-checks-per-second: 2
cores: 1 # for each submission, so that the jobs of a group run in turn
group-components: [short=10] # short jobs share a submission
keep-incomplete: true # a group that fails for good keeps the records that it had finished
retries: 2
keep-going: true
latency-wait: 60 # shared file systems show new files late
