"""The one reader of users' tables, for experiments and for `fit` (docs/files.md).

reading.py opens a file of any format as a TabularFile of Arrow columns. columns.py turns those into
features, and labelling.py turns them into labels.
"""
