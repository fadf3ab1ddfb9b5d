"""Measurements of speed, and the check against the committed run."""
