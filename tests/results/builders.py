"""Made-up records and tables."""

from dataclasses import replace

from complabel.experiments.records import Cell, Header, Record, Run, write_record
from complabel.results import latex, writer
from complabel.results.caption import caption
from complabel.results.layout import Column, Presentation, Row, Table
from complabel.results.summary import summarise

ROWS = [
    Row("wave", "WAVE", "1-5"),
    Row("pen", "PEN", "6-10"),
    Row("pen", "PEN", "even", "Fewer rows than printed."),
]
COLUMNS = [Column("ol", "OL", "OL", "(α = 1)"), Column("ol-cl", "OL&CL", "OL & CL", "(α = ½)")]
# Correct answers of 1,000, by row, column and trial: a clear win, a draw within noise, an exact tie.
CORRECT = [
    [[800, 810, 820], [900, 905, 916]],
    [[700, 750, 740], [720, 700, 710]],
    [[50, 50, 50], [50, 50, 50]],
]

NAMES = [
    "OL & CL",
    "5%",
    "my_data",
    r"\input{x}\\",
    "[x",
    "*y]",
    "(z",
    "Łódź naïve",
    "α ½ 中😀",
    '$~^<>|"#}',
    "a\n\nb",
    "\x00\u0301`",
]


def run(trial, decay, correct, validation=0.5, step=10):
    return Run(trial, decay, f"digest{trial}", "ok", step, validation, correct, 0, 1000, 0.1)


def diverged(trial, decay):
    return Run(trial, decay, f"digest{trial}", "diverged", None, None, None, None, 1000, 0.1)


def record(key, runs, **changes):
    trials, decays = sorted({r.trial for r in runs}), sorted({r.weight_decay for r in runs})
    header = Header(key, {}, trials, decays, 16, 5, 719, 0, 200, "fused", {})
    return Record(replace(header, **changes), runs)


def table(cells, **changes):
    base = Table(
        "table3", "3", "Mixed labels", "methods-across", 3, "printed", [], "paired", 0.05, [], [], []
    )
    return replace(base, **{"rows": ROWS[:1], "columns": COLUMNS, "cells": cells, **changes})


def one_cell(results, *records, trials):
    """A table of one cell, whose records are written as <key>.jsonl."""
    for item in records:
        write_record(results / f"{item.header.key}.jsonl", item)
    cell = Cell(0, 0, {f"{item.header.key}.jsonl": item.header.key for item in records})
    return table([cell], columns=COLUMNS[:1], trials=trials)


def planned(results, correct=CORRECT, rows=ROWS, ordinary=0, **changes):
    """A table with its records, r<row>c<column>.jsonl."""
    cells = []
    for row, methods in enumerate(correct):
        for column, counts in enumerate(methods):
            key = f"r{row}c{column}"
            runs = [run(trial, 0.1, count) for trial, count in enumerate(counts)]
            write_record(results / f"{key}.jsonl", record(key, runs, ordinary_per_class=ordinary))
            cells.append(Cell(row, column, {f"{key}.jsonl": key}))
    changes.setdefault("columns", COLUMNS[: len(correct[0])])
    return table(cells, rows=rows[: len(correct)], trials=len(correct[0][0]), **changes)


def summary(results, *arguments, **changes):
    return summarise(planned(results, *arguments, **changes), results)


def styled(result, template="", published=(), **style):
    shown = Presentation(style, template, list(published))
    return replace(result, table=replace(result.table, presentation=shown))


def caption_of(result):
    return caption(latex.grid_of(result))


def files_of(*results):
    """The texts of all files that show these tables, by name."""
    return writer.table_texts(*results) | writer.collected_texts(results)


def awkward(folder, settings):
    return summary(
        folder,
        [[[777, 777]] * len(NAMES)] * settings,
        [Row(name, name, name, name) for name in NAMES * 5],
        columns=[Column(name, name, name, name) for name in NAMES],
        title=" ".join(NAMES),
        reading=NAMES[0],
        departures=NAMES,
    )
