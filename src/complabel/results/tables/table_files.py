"""Writing the table files. Their bytes depend on the summaries alone."""

from collections.abc import Sequence
from pathlib import Path

from complabel.results.layout import Table
from complabel.results.summary import Summary
from complabel.results.tables import csv_text, latex, markdown
from complabel.util.files import write_text

RENDERERS = {"tex": latex.render, "md": markdown.render, "csv": csv_text.render}


def files_of(table: Table) -> list[str]:
    """The paths of the files that show a table, within a results folder."""
    figures = ("png", "pdf") if table.presentation.figure else ()
    return [
        *(f"tables/{table.name}.{suffix}" for suffix in RENDERERS),
        *(f"figures/{table.name}.{suffix}" for suffix in figures),
    ]


def write_tables(summary: Summary, folder: Path) -> None:
    """Write <name>.tex, <name>.md and <name>.csv."""
    for suffix, render in RENDERERS.items():
        write_text(folder / f"{summary.table.name}.{suffix}", render(summary))


def write_cells(summaries: Sequence[Summary], path: Path) -> None:
    write_text(path, csv_text.render_cells(summaries))


def write_trials(summaries: Sequence[Summary], path: Path) -> None:
    write_text(path, csv_text.render_trials(summaries))
