"""The `latex` key of the configuration (docs/tables.md)."""

from complabel.util.sections import Section


class LatexStyle(Section):
    """Every key is optional, because an experiment overrides single ones."""
