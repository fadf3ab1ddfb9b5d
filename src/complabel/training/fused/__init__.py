"""The numba engine for the paper's models and losses. docs/performance.md explains its design."""
