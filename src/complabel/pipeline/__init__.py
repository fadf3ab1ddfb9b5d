"""What the Snakemake rules call: the wiring that plans them, and one function for each stage."""
