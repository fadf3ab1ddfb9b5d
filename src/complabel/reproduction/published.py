"""Cells beside their published numbers: the paper's, or those that an experiment's key `published` names."""

from dataclasses import dataclass

from complabel.reproduction.evidence import Evidence, Result
from complabel.reproduction.gaps import gap
from complabel.results.intervals import Interval, Score, score_of
from complabel.results.layout import Column

NEAR_GUESSING = 5.0  # points above 100 / K


@dataclass(frozen=True)
class Compared:
    setting: str
    method: Column
    ours: Score
    theirs: Score
    gap: Interval
    near_guessing: bool  # the published mean is so low that almost any broken method would match it


def beside_paper(result: Result, evidence: Evidence) -> list[Compared]:
    table = result.table
    return _compared(result, [evidence.published[table.place(cell.row, cell.column)] for cell in table.cells])


def beside_named(result: Result) -> list[Compared]:
    """Compare with the file that `published` names, if both sides have the spread that an interval needs."""
    table, published = result.table, result.table.presentation.published
    has_spread = table.has_spread and all(cell["std"] and (cell["trials"] or 0) > 1 for cell in published)
    return _compared(result, [Score(**numbers) for numbers in published]) if published and has_spread else []


def _compared(result: Result, published: list[Score]) -> list[Compared]:
    """Pair the cells with `published`, which is in the order of the table's cells."""
    scores, found = {(cell.row, cell.column): score_of(cell) for cell in result.summary.cells}, []
    for cell, theirs in zip(result.table.cells, published, strict=True):
        setting, method = result.row_names[cell.row].removesuffix(" all"), result.table.columns[cell.column]
        ours, guessing = scores[cell.row, cell.column], 100 / result.summary.rows[cell.row].n_classes
        is_low = theirs.mean <= guessing + NEAR_GUESSING
        found.append(Compared(setting, method, ours, theirs, gap([(ours, theirs)]), is_low))
    return found
