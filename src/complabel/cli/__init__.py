"""The `complabel` command."""

from complabel.cli.command import main

__all__ = ["main"]
