# Snakemake applies this to every run.
scheduler: greedy # its default solves an integer program for each step
max-jobs-per-timespan: 300/3s # its default rate, but it looks for work once a timespan for each job done
rerun-triggers: [mtime] # the keys in the files' names stand for parameters and code
ignore-incomplete: true # every file is written atomically
nolock: true # this lock would outlive a kill, so the workflow takes one that ends with its process
show-failed-logs: true
