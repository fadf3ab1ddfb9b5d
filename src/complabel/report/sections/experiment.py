"""An experiment by itself, with no published numbers to compare."""

from functools import partial

from complabel.analysis import wording
from complabel.report.blocks import Block, Grid, Heading, Picture, Strong
from complabel.report.evidence import Result
from complabel.report.figures.accuracy import trials_figure
from complabel.report.sections.studies import effect_blocks


def blocks(result: Result) -> list[Block]:
    table, summary = result.table, result.summary
    labels = [column.label for column in table.columns]
    rows = [wording.fact_texts(summary, row, True) for row in range(len(table.rows))]
    for cell in summary.cells:
        text = " ".join(wording.number_texts(cell)).strip()
        rows[cell.row].append(Strong(text) if cell.bold else text)
    series = [(name, [cell.accuracies for cell in result.column(index)]) for index, name in enumerate(labels)]
    return [
        Heading(table.name),
        " ".join(wording.caption(summary)),
        Grid([*wording.FACT_HEADINGS, *labels], rows),
        *(f"{name}: {row.note}" for name, row in zip(result.row_names, table.rows, strict=True) if row.note),
        Picture(f"{table.name}-trials", "Every trial.", partial(trials_figure, result.row_names, series)),
        *(effect_blocks(result) if table.trial_counts[0] > 1 else []),
    ]
