# Snakemake applies this to every run.
scheduler: greedy # its default solves an integer program for each step
max-jobs-per-timespan: 300/3s # its default rate, but it looks for work once a timespan for each job done
rerun-triggers: [mtime] # the keys in the files' names stand for parameters and code
ignore-incomplete: true # every file is written atomically
nolock: true # this lock would outlive a kill, so the workflow takes one that ends with its process
show-failed-logs: true
# A progress bar in place of each job's details, unless complabel is not installed.
__use_yte__: true
__definitions__: [from importlib.util import find_spec]
?if find_spec("snakemake_logger_plugin_complabel"):
  logger: [complabel]
