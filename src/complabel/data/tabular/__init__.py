"""The one reader of users' CSV, Parquet and Excel files: their fields, columns, classes and labels."""
