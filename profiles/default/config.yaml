# Snakemake applies this to every run.
scheduler: greedy # its default solves an integer program for each step
rerun-triggers: [mtime, params] # file names hold the keys of all else that a result depends on
ignore-incomplete: true # every file is written atomically
