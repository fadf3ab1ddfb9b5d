"""The few lines and the one figure that open the report and stand in the README."""

from complabel.report import gaps
from complabel.report.blocks import Block, Points, listed, quoted, signed
from complabel.report.claims import CLAIMS
from complabel.report.evidence import Evidence
from complabel.report.gaps import LEVEL
from complabel.report.scores import Scores
from complabel.report.sections import comparison, studies, theory
from complabel.report.variants import searches

_OPENINGS = {
    "printed": "Followed to the letter (the “printed” reading), the paper's text",
    "matched": "With three departures from the text (the “matched” reading), the protocol",
}
_INFERRED = (
    "The “matched” reading was inferred from the published numbers and is not confirmed by the authors, so "
    "its agreement with them is no independent test."
)


def blocks(evidence: Evidence) -> list[Block]:
    lines = [
        f"{opening} {_agreement(evidence.scores[reading], evidence.published)}"
        for reading, opening in _OPENINGS.items()
    ]
    lines += [_INFERRED, " ".join(_claims(reading, scores) for reading, scores in evidence.scores.items())]
    if found := searches(evidence):
        lines.append(" ".join(map(studies.conclusion, found)))
    lines.append(theory.conclusion(evidence.theory))
    return [Points(lines), comparison.overview(evidence)]


def _agreement(scores: Scores, published: Scores) -> str:
    columns = gaps.column_gaps(scores, published)
    off = [
        f"{method} in Table {table} ({signed(column.signed.value)})"
        for (table, method), column in columns.items()
        if not column.reproduces
    ]
    text = (
        f"gives {len(columns) - len(off)} of the {len(columns)} published columns to within {gaps.MARGIN:g} "
        f"points on average, and {sum(column.agreeing for column in columns.values())} of {len(published)} "
        f"cells agree; a perfect reproduction would have about {round((1 - LEVEL) * len(published))}."
    )
    if len(off) > 4:
        means = [column.signed.value for column in columns.values() if not column.reproduces]
        return (
            f"{text} The mean gaps of the {len(off)} that miss run from {signed(min(means))} to "
            f"{signed(max(means))} points."
        )
    return f"{text} It misses {listed(off)}." if off else text


def _claims(reading: str, scores: Scores) -> str:
    failing = [quoted(claim.text) for claim in CLAIMS if not claim.judge(scores).holds]
    text = (
        f"Under {quoted(reading)}, the tables support {len(CLAIMS) - len(failing)} of the paper's "
        f"{len(CLAIMS)} claims"
    )
    return f"{text}; they do not support {listed(failing)}." if failing else f"{text}."
