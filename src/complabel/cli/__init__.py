"""The `complabel` command. Each subcommand is a module with `run(options)`, imported only to be run."""

from complabel.cli.command import main

__all__ = ["main"]
