"""The one reader of users' tables, for experiments and for `fit` (docs/files.md).

reading.py opens a file of any format as a data frame. columns.py and encoding.py turn its columns into
features, and labelling.py turns them into labels.
"""
