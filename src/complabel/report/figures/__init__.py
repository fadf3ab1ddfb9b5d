"""One function a figure. Each returns a matplotlib figure, and touches no file."""
