"""The paper's theory: its bounds, and seeded measurements to hold against them."""
