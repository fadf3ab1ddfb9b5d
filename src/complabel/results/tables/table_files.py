"""Writing the table files. Their bytes depend on the summaries alone."""

from collections.abc import Sequence
from pathlib import Path

from complabel.config.latex_style import LatexStyle
from complabel.files import write_text
from complabel.results.layout import Table
from complabel.results.summary import Summary
from complabel.results.tables import csv_text, latex, macros, markdown

RENDERERS = {"tex": latex.render, "md": markdown.render, "csv": csv_text.render}
ON_REQUEST = {"notes.tex": latex.render_notes, "published.tex": latex.render_published}
RANKS = ".ranks"  # ends the stem of the critical-difference figure


def files_of(table: Table) -> list[str]:
    """The paths of the files that show a table, within a results folder."""
    return [
        *(f"tables/{table.name}.{suffix}" for suffix in (*RENDERERS, "choices.csv", *_requested(table))),
        *(f"figures/{stem}.{suffix}" for stem in figures_of(table) for suffix in ("png", "pdf")),
    ]


def possible_files(name: str) -> list[str]:
    """The paths of all files that can show an experiment's table, in any style."""
    return [
        f"summaries/{name}.json",
        *(f"tables/{name}.{suffix}" for suffix in (*RENDERERS, "choices.csv", *ON_REQUEST)),
        *(f"figures/{stem}.{suffix}" for stem in (name, name + RANKS) for suffix in ("png", "pdf")),
    ]


def figures_of(table: Table) -> list[str]:
    shown = table.presentation
    wanted = {table.name: shown.figure, table.name + RANKS: LatexStyle(**shown.style).friedman}
    return [stem for stem, is_wanted in wanted.items() if is_wanted]


def write_tables(summary: Summary, folder: Path) -> None:
    """Write <name>.tex, <name>.md and <name>.csv, or none of them."""
    texts = {suffix: render(summary) for suffix, render in RENDERERS.items()}
    for suffix, text in texts.items():
        write_text(folder / f"{summary.table.name}.{suffix}", text)
    for suffix in ON_REQUEST.keys() - _requested(summary.table):  # a manuscript must not keep an outdated one
        (folder / f"{summary.table.name}.{suffix}").unlink(missing_ok=True)


def write_part(summary: Summary, path: Path) -> None:
    """Write the notes or the comparison with published numbers, as the file's name asks."""
    write_text(path, ON_REQUEST[path.name.partition(".")[2]](summary))


def write_parts(summary: Summary, folder: Path) -> None:
    for suffix in _requested(summary.table):
        write_part(summary, folder / f"{summary.table.name}.{suffix}")


def write_choices(summary: Summary, folder: Path) -> None:
    write_text(folder / f"{summary.table.name}.choices.csv", csv_text.render_choices(summary))


def write_cells(summaries: Sequence[Summary], path: Path) -> None:
    write_text(path, csv_text.render_cells(summaries))


def write_trials(summaries: Sequence[Summary], path: Path) -> None:
    write_text(path, csv_text.render_trials(summaries))


def write_macros(summaries: Sequence[Summary], path: Path) -> None:
    write_text(path, macros.render(summaries))


def _requested(table: Table) -> list[str]:
    shown = table.presentation
    wanted = {"notes.tex": LatexStyle(**shown.style).has_notes_file, "published.tex": shown.published}
    return [suffix for suffix, is_wanted in wanted.items() if is_wanted]
