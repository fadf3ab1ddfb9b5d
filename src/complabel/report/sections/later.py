"""An experiment beside the published numbers that its key `published` names."""

from complabel.report.blocks import Block, Grid, interval_text, score_text, signed
from complabel.report.evidence import Result
from complabel.report.gaps import LEVEL, MARGIN, gap
from complabel.report.scores import Score, score_of
from complabel.util.prose import listed

FAR = 2  # standard errors of the difference


def blocks(result: Result) -> list[Block]:
    """None unless both sides have the spread and the trials that an interval needs."""
    table, published = result.table, result.table.presentation.published
    if (
        not published
        or not table.has_spread
        or any(not cell["std"] or (cell["trials"] or 0) < 2 for cell in published)
    ):
        return []
    by_place = {(cell.row, cell.column): Score(**of) for cell, of in zip(table.cells, published, strict=True)}
    rows, gaps = [], {}
    for cell in result.summary.cells:
        ours, theirs = score_of(cell), by_place[cell.row, cell.column]
        setting = result.row_names[cell.row].removesuffix(" all")
        method = table.columns[cell.column].heading
        gaps[f"{method} on {setting}"] = interval = gap([(ours, theirs)])
        z = signed(interval.value / interval.error)
        rows.append([setting, method, score_text(theirs), score_text(ours), interval_text(interval), z])
    far = [f"{name} at {signed(item.value)}" for name, item in gaps.items() if abs(item.value) > MARGIN]
    unlikely = sum(abs(item.value) > FAR * item.error for item in gaps.values())
    mean = sum(abs(item.value) for item in gaps.values()) / len(gaps)
    return [
        f"{len(gaps) - len(far)} of the {len(gaps)} means lie within {MARGIN:g} points of the published "
        f"ones, and {len(gaps) - unlikely} within {FAR} standard errors. "
        f"The mean absolute gap is {mean:.1f}."
        + (f" More than {MARGIN:g} points off: {listed(far)}." if far else ""),
        Grid(["Setting", "Method", "Published", "Reproduced", "Gap", "z"], rows),
        "Test accuracy in per cent, as mean (standard deviation). A gap is reproduced minus published, with "
        f"its {1 - LEVEL:.0%} Welch interval, and bold where that excludes zero. "
        "z is the gap over its standard error.",
    ]
