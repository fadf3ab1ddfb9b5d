"""From a configuration to training jobs, and from a job to its runs."""
