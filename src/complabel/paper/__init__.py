"""The paper's formulas, by their equation numbers, and its theory."""
