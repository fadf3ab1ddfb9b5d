"""The few sentences and the one figure that open the report and stand in the README."""

from complabel.report import gaps
from complabel.report.blocks import Block, Points, quoted, signed
from complabel.report.claims import CLAIMS, wins
from complabel.report.evidence import Evidence
from complabel.report.sections import departures, theory, yardstick
from complabel.report.variants import searches
from complabel.util.prose import listed

_INFERRED = (
    "We inferred the departures from the published numbers, and the authors have not confirmed them. They "
    "show what would give those numbers, not what was done or why."
)


def blocks(evidence: Evidence) -> list[Block]:
    return [
        _agreement(evidence),
        Points(departures.moves(evidence)),
        departures.picture(evidence),
        f"{_claims(evidence)} {theory.conclusion(evidence.theory)}",
        f"{_INFERRED} {_remainder(evidence)}",
    ]


def _agreement(evidence: Evidence) -> str:
    published, ours = evidence.published, evidence.scores["reconstructed"]
    count = {reading: yardstick.agreeing(scores, published) for reading, scores in evidence.scores.items()}
    chance = {
        name: round(yardstick.agreeing_by_chance(ours, wide["reconstructed"], published))
        for name, wide in yardstick.assumptions(evidence).items()
    }
    kept = chance.get(yardstick.ONE_SAMPLE)
    return (
        f"When we follow the paper's text to the letter (the “printed” reading), {count['printed']} of the "
        f"{len(published)} cells in its tables agree with ours within their statistical error. With the "
        f"first three departures below (“matched”), {count['matched']} agree, and with all five "
        f"(“reconstructed”), {count['reconstructed']}. A perfect reproduction would reach about "
        f"{chance[yardstick.REDRAWN]}"
        + (f", or as few as {kept} if the paper kept one sample of rows for all its trials." if kept else ".")
    )


def _claims(evidence: Evidence) -> str:
    held = {name: [claim.judge(of).holds for claim in CLAIMS] for name, of in evidence.scores.items()}
    counts = listed(f"{sum(holds)} under {quoted(reading)}" for reading, holds in held.items())
    paper, fewer, equal = (
        wins(scores, "3", "OL&CL", "OL")
        for scores in (evidence.published, evidence.scores["reconstructed"], evidence.scores["matched"])
    )
    text = (
        f"Of the paper's {len(CLAIMS)} claims about its tables, we confirm {counts}. In the paper, adding "
        f"complementary labels to ordinary ones (OL&CL) beats the ordinary ones alone (OL) in {paper} of 24 "
        f"rows. We find that in {equal} rows when both have the same ordinary labels (“matched”), and in "
        f"{fewer} when OL trains on one K-th of them, for K classes."
    )
    if held["reconstructed"][-1] and not held["matched"][-1]:
        text += " So the published result is consistent with OL having had fewer labels."
    return text


def _remainder(evidence: Evidence) -> str:
    columns = gaps.column_gaps(evidence.scores["reconstructed"], evidence.published)
    worst = max(columns, key=lambda name: abs(columns[name].signed.value))
    found = [item for item in searches(evidence) if item.result.table.reading == "reconstructed"]
    explained = "".join(
        f" One more change, {quoted(label)}, closes the mean gap of {item.subject}, on fresh rows too."
        for item in found
        for label in item.labels("explains")
    )
    open_gaps = [item.subject for item in found if not item.labels("explains")]
    unexplained = f" A search did not explain the gaps of {listed(open_gaps)}." if open_gaps else ""
    return (
        f"Under “reconstructed”, {sum(item.reproduces for item in columns.values())} of the {len(columns)} "
        f"columns lie within {gaps.MARGIN:g} points of the paper on average, and the largest mean gap is "
        f"{signed(columns[worst].signed.value)}, for {worst[1]} in Table {worst[0]}."
        f"{explained}{unexplained}"
    )
