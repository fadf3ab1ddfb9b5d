"""The files that show tables: which there are, their texts, and writing them. CSV needs no more than this."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from complabel.config.latex_style import LatexStyle
from complabel.files import csv_text, write_text
from complabel.results import latex, markdown
from complabel.results.grid import Grid
from complabel.results.layout import Place, Table
from complabel.results.summary import Summary, choices

RANKS = ".ranks"  # ends the stem of the critical-difference figure
SCORE_COLUMNS = ["mean", "std", "trials"]
_CELL_COLUMNS = [*Place._fields, *SCORE_COLUMNS, "bold"]


def _csv(lines: Iterable[Iterable[str]]) -> str:
    return csv_text([[" ".join(field.splitlines()) for field in line] for line in lines])


def csv_of(columns: list[str], lines: Iterable[dict[str, str]]) -> str:
    return _csv([columns, *([line[name] for name in columns] for line in lines)])


def _table_csv(summary: Summary) -> str:
    columns = [*_CELL_COLUMNS, "p_value", "holm_p_value", "diverged"]
    return csv_of(columns, (line for _, line in Grid(summary).listed()))


def _choices_csv(summary: Summary) -> str:
    columns, lines = choices(summary)
    return _csv([columns, *lines])


RENDERERS = {
    "tex": latex.render,
    "md": markdown.render,
    "csv": _table_csv,
    "choices.csv": _choices_csv,
    "notes.tex": latex.render_notes,
    "published.tex": latex.render_published,
}


def _suffixes_of(table: Table) -> list[str]:
    shown = table.presentation
    wanted = {"notes.tex": LatexStyle(**shown.style).has_notes_file, "published.tex": shown.published}
    return [suffix for suffix in RENDERERS if wanted.get(suffix, True)]


def figures_of(table: Table) -> list[str]:
    shown = table.presentation
    wanted = {table.name: shown.figure, table.name + RANKS: LatexStyle(**shown.style).friedman}
    return [stem for stem, is_wanted in wanted.items() if is_wanted]


def files_of(table: Table) -> list[str]:
    """The paths of the files that show a table, within a results folder."""
    return _paths(table.name, _suffixes_of(table), figures_of(table))


def possible_files(name: str) -> list[str]:
    """The paths of all files that can show an experiment's table, in any style."""
    return [f"summaries/{name}.json", *_paths(name, RENDERERS, [name, name + RANKS])]


def _paths(name: str, suffixes: Iterable[str], figures: list[str]) -> list[str]:
    drawn = (f"figures/{stem}.{kind}" for stem in figures for kind in ("png", "pdf"))
    return [*(f"tables/{name}.{suffix}" for suffix in suffixes), *drawn]


def table_texts(*summaries: Summary) -> dict[str, str]:
    """The texts of these tables' own files, by name. They depend on the summaries alone."""
    return {
        f"{summary.table.name}.{suffix}": RENDERERS[suffix](summary)
        for summary in summaries
        for suffix in _suffixes_of(summary.table)
    }


def collected_texts(summaries: Sequence[Summary]) -> dict[str, str]:
    """The texts of the files that gather several tables: their cells, their trials and their macros."""
    cells = [each for summary in summaries for each in Grid(summary).listed()]
    trials = (
        line | {"trial": str(trial), "record": record} | dict.fromkeys(["accuracy", "value"], f"{value:.6f}")
        for cell, line in cells
        for trial, (value, record) in enumerate(zip(cell.accuracies, cell.records, strict=True))
    )
    tables = [summary.table for summary in summaries]
    reading = ["reading"] if len({table.reading for table in tables}) > 1 else []
    metric = ["metric"] if any(table.metric != "accuracy" for table in tables) else []
    record = ["record"] if any(table.names_records for table in tables) else []
    of_trials = [*Place._fields, "trial", "value" if metric else "accuracy", *reading, *metric, *record]
    return {
        "cells.csv": csv_of([*_CELL_COLUMNS, *reading, *metric], (line for _, line in cells)),
        "trials.csv": csv_of(of_trials, trials),
        "cells.tex": latex.render_macros(summaries),
    }


def write_texts(texts: dict[str, str], folder: Path) -> None:
    """Write files, and remove those of the same tables that a manuscript must no longer find."""
    for name, text in texts.items():
        write_text(folder / name, text)
    for table in (name.removesuffix(".md") for name in texts if name.endswith(".md")):
        for outdated in {f"{table}.{suffix}" for suffix in RENDERERS} - texts.keys():
            (folder / outdated).unlink(missing_ok=True)
