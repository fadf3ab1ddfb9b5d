"""From run records to a table's numbers: selection, t-tests and the committed reference runs."""
