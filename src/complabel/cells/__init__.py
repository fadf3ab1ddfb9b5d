"""One table cell from a data set to its runs, as functions that touch no files."""
