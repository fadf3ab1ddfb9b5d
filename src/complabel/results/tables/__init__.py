"""A table's numbers as LaTeX, Markdown, CSV and PDF."""
