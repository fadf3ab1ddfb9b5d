"""An accelerator for any function of scores: all runs of a job are one model, with leading axes."""
