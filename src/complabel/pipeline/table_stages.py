"""The stages from run records to tables and figures. Only those that draw import matplotlib."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from complabel.results.layout import Table
from complabel.results.summary import Summary, read_summary, summarise, write_summary
from complabel.results.tables import latex, table_files
from complabel.results.tables.pdf import compile_pdf

Json = dict[str, Any]


def aggregate(results: Path, output: Path, table: Json) -> None:
    """Read a table's records from a results folder, and write its summary."""
    write_summary(output, checked_summary(Table.from_json(table), results))


def table(summary: Path, folder: Path) -> None:
    """Write a table as LaTeX, Markdown and CSV, and list what each trial chose."""
    read = read_summary(summary)
    table_files.write_tables(read, folder)
    table_files.write_choices(read, folder)
    for warning in read.warnings:
        print(f"warning: {warning}", file=sys.stderr)


def table_part(summary: Path, output: Path) -> None:
    """Write a table's notes or its comparison with published numbers, as the output's name asks."""
    table_files.write_part(read_summary(summary), output)


def figure(summary: Path, output: Path) -> None:
    """Draw a table's accuracies or its ranks, as the output's name asks, both as PNG and as PDF."""
    draw(read_summary(summary), output.stem, output.parent)


def collect(summaries: list[Path], cells: Path, trials: Path, macros: Path) -> None:
    """List the cells and the trials of several tables, and define each cell as a LaTeX macro."""
    read = list(map(read_summary, summaries))
    table_files.write_cells(read, cells)
    table_files.write_trials(read, trials)
    table_files.write_macros(read, macros)


def export(results: Path, folder: Path, table: Json, keep: list[str], data: dict[str, str]) -> None:
    """Write what an experiment keeps, and draw its curves. `data` names each data set's file."""
    from complabel.data import store
    from complabel.figures.learning import learning_figure
    from complabel.figures.style import write_figure
    from complabel.results.export import export as write_kept

    loaders = {name: partial(store.read, Path(path)) for name, path in data.items()}
    if curves := write_kept(table, results, keep, loaders, folder):
        write_figure(partial(learning_figure, Table.from_json(table), curves), folder, "curves")


def pdf(tex: list[Path], output: Path) -> None:
    """Compile tables into one document."""
    compile_pdf(tex, output)


def checked_summary(table: Table, results: Path) -> Summary:
    """Summarise a table, and try a user's template while Snakemake has not yet deleted the old table."""
    summary = summarise(table, results)
    if table.presentation.template:
        latex.render(summary)
    return summary


def draw(summary: Summary, stem: str, folder: Path) -> None:
    from complabel.figures.manuscript import ranks_figure, table_figure
    from complabel.figures.style import write_figure

    write_figure(partial(table_figure if stem == summary.table.name else ranks_figure, summary), folder, stem)
