"""What the Snakemake rules call: one function a stage, and the care that a run needs around them."""
