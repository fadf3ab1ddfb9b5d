"""From run records to tables and figures.

`describe` plans a table, `summary` selects and compares its runs, `grid` lays it out, `caption` words it,
and `writer` writes its files, through `latex` and `markdown`.
"""
