# Snakemake applies this to every run. Its default scheduler solves an integer program for each job.
scheduler: greedy
