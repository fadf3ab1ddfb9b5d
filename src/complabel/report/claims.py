"""The rules that judge the claims in the paper's text. They need only what a printed table holds."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from complabel.report.gaps import most_by_chance
from complabel.report.scores import Scores
from complabel.results.intervals import Score, difference

FALLING = -0.9  # a rank correlation


@dataclass(frozen=True)
class Judgement:
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Claim:
    text: str
    rule: str
    judge: Callable[[Scores], Judgement]


def rows_of(scores: Scores, table: str) -> list[dict[str, Score]]:
    rows: dict[tuple[str, str], dict[str, Score]] = {}
    for place, score in scores.items():
        if place.table == table:
            rows.setdefault((place.dataset, place.classes), {})[place.method] = score
    return list(rows.values())


def wins(scores: Scores, table: str, method: str, rival: str) -> int:
    return sum(row[method].mean > row[rival].mean for row in rows_of(scores, table))


def _rank_correlation(points: list[tuple[int, float]]) -> float:
    values = np.array(points)
    ranks = np.sign(values[:, None] - values[None]).sum(axis=1)  # ties share their mean rank
    return float(np.corrcoef(ranks.T)[0, 1]) if ranks.any(axis=0).all() else 0.0


def _accuracy_falls(scores: Scores) -> Judgement:
    curves: dict[str, list[tuple[int, float]]] = {}
    for place, score in scores.items():
        if place.table == "1":
            curves.setdefault(place.method, []).append((int(place.classes), score.mean))
    weakest = max(map(_rank_correlation, curves.values()))
    return Judgement(weakest <= FALLING, f"weakest correlation {weakest:.2f}".replace("-", "−"))


def _losses_alike(scores: Scores) -> Judgement:
    signs = [difference(*pair).sign for row in rows_of(scores, "1") for pair in combinations(row.values(), 2)]
    differing, allowed = sum(map(abs, signs)), most_by_chance(len(signs))
    return Judgement(
        differing <= allowed, f"{differing} of {len(signs)} pairs differ; chance allows {allowed}"
    )


def _pc_keeps_up(scores: Scores) -> Judgement:
    rows, ours = rows_of(scores, "2"), "PC/sigmoid"
    kept = sum(all(difference(row[ours], row[rival]).sign >= 0 for rival in ("PL", "ML")) for row in rows)
    above = ", ".join(f"above {rival} in {wins(scores, '2', ours, rival)}" for rival in ("PL", "ML"))
    return Judgement(2 * kept > len(rows), f"not worse in {kept} of {len(rows)} rows; {above}")


def _combination_wins(scores: Scores) -> Judgement:
    rows = rows_of(scores, "3")
    over_ol, over_cl = (wins(scores, "3", "OL&CL", rival) for rival in ("OL", "CL"))
    needed = most_by_chance(len(rows), 0.5) + 1
    evidence = f"above OL in {over_ol} and above CL in {over_cl} of {len(rows)} rows; {needed} needed"
    return Judgement(min(over_ol, over_cl) >= needed, evidence)


CLAIMS = [
    Claim(
        "Accuracy falls as classes are added",
        "For each loss in Table 1, the rank correlation of mean accuracy with the number of classes is at "
        f"most −{-FALLING}.",
        _accuracy_falls,
    ),
    Claim(
        "The four losses do not differ significantly",
        "Of all pairs of losses at each number of classes in Table 1, Welch tests separate no more than "
        "chance allows.",
        _losses_alike,
    ),
    Claim(
        "PC/S matches or beats PL and ML on many data sets",
        "In more than half of the rows of Table 2, Welch tests find PC/S worse than neither baseline.",
        _pc_keeps_up,
    ),
    Claim(
        "OL&CL tends to beat OL and CL",
        "Against each of the two, OL&CL has the higher mean in enough rows of Table 3 to pass a one-sided "
        "sign test.",
        _combination_wins,
    ),
]
