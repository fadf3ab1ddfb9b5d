"""The one reader of users' tables, in any format: their fields, columns, classes and labels.

reading.py opens a file as a TabularFile, whose fields are text whatever the format. columns.py turns fields
into features, and labelling.py turns them into labels.
"""
