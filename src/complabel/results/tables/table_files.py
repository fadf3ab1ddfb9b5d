"""Writing the table files. Their bytes depend on the summaries alone."""

from collections.abc import Iterable
from pathlib import Path

from complabel.results.summary import Summary
from complabel.results.tables import csv_text, latex, markdown
from complabel.util.files import write_text

RENDERERS = {"tex": latex.render, "md": markdown.render, "csv": csv_text.render}


def write_tables(summary: Summary, folder: Path) -> None:
    """Write <name>.tex, <name>.md and <name>.csv."""
    for suffix, render in RENDERERS.items():
        write_text(folder / f"{summary.table.name}.{suffix}", render(summary))


def write_cells(summaries: Iterable[Summary], path: Path) -> None:
    write_text(path, csv_text.render_cells(summaries))


def write_trials(summaries: Iterable[Summary], path: Path) -> None:
    write_text(path, csv_text.render_trials(summaries))
