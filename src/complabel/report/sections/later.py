"""The later methods on MNIST beside the means that Liu et al. (2023) published."""

from complabel.report.blocks import Block, Grid, interval_text, listed, score_text, signed
from complabel.report.evidence import Result
from complabel.report.gaps import LEVEL, MARGIN, gap
from complabel.report.scores import Scores, covers, score_of

PUBLISHED = "config/published/liu2023.csv"


def blocks(result: Result, published: Scores) -> list[Block]:
    """None unless the table has just the published cells."""
    table, rows, gaps = result.table, [], {}
    if not covers([table], published):
        return []
    for cell in result.summary.cells:
        ours, theirs = score_of(cell), published[table.place(cell.row, cell.column)]
        model, method = table.rows[cell.row].classes, table.columns[cell.column].heading
        gaps[f"{method} ({model})"] = interval = gap([(ours, theirs)])
        rows.append([model, method, score_text(theirs), score_text(ours), interval_text(interval)])
    far = [f"{name} at {signed(item.value)}" for name, item in gaps.items() if abs(item.value) > MARGIN]
    mean = sum(abs(item.value) for item in gaps.values()) / len(gaps)
    return [
        f"{len(gaps) - len(far)} of the {len(gaps)} means lie within {MARGIN:g} points of those that Liu et "
        f"al. (2023) published, and the mean absolute gap is {mean:.1f}."
        + (f" Further off: {listed(far)}." if far else ""),
        Grid(["Model", "Method", "Published", "Reproduced", "Gap"], rows),
        "Test accuracy in per cent, as mean (standard deviation). A gap is reproduced minus published, with "
        f"its {1 - LEVEL:.0%} Welch interval, and bold where that excludes zero.",
    ]
