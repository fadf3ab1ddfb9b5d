"""One function a figure. Each returns a matplotlib figure, which `style.write_figure` saves."""
