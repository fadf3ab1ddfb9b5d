"""Where the data sets come from, and how they are read and kept."""
