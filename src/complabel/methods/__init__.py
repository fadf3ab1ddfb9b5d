"""Every method as a function of scores, labels and a context. docs/methods.md has the formulas."""
