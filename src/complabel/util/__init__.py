"""Plumbing that knows nothing of labels: files, seeds, keys and users' code."""
