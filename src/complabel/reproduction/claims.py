"""The rules that judge the paper's claims. Those on its tables need only what a printed table holds."""

from itertools import combinations

import numpy as np
from scipy.stats import spearmanr

from complabel.reproduction.contents import Scores
from complabel.reproduction.gaps import most_by_chance
from complabel.reproduction.theory import Estimates, Theory
from complabel.results.compare import LEVEL, Score, difference, weighted_sum

FALLING = -0.9  # a rank correlation
Judgement = dict[str, float]  # whether a claim "holds", and the numbers that claims.md.j2 gives as evidence


def accuracy_falls(scores: Scores) -> Judgement:
    curves: dict[str, list[tuple[int, float]]] = {}
    for place, score in scores.items():
        if place.table == "1":
            curves.setdefault(place.method, []).append((int(place.classes), score.mean))
    correlations = [spearmanr(points).statistic for points in curves.values()]
    weakest = float(np.nan_to_num(correlations).max())  # a level curve has none
    return {"holds": weakest <= FALLING, "weakest": weakest}


def losses_alike(scores: Scores) -> Judgement:
    signs = [
        difference(*pair).sign for row in _rows_of(scores, "1") for pair in combinations(row.values(), 2)
    ]
    differing, allowed = sum(map(abs, signs)), most_by_chance(len(signs))
    return {"holds": differing <= allowed, "differing": differing, "pairs": len(signs), "allowed": allowed}


def pc_keeps_up(scores: Scores) -> Judgement:
    rows, ours, rivals = _rows_of(scores, "2"), "PC/sigmoid", ("PL", "ML")
    kept = sum(all(difference(row[ours], row[rival]).sign >= 0 for rival in rivals) for row in rows)
    return {"holds": 2 * kept > len(rows), "kept": kept, "rows": len(rows), **_wins(rows, ours, rivals)}


def combination_wins(scores: Scores) -> Judgement:
    rows = _rows_of(scores, "3")
    wins, needed = _wins(rows, "OL&CL", ("OL", "CL")), most_by_chance(len(rows), 0.5) + 1
    return {"holds": min(wins.values()) >= needed, "needed": needed, "rows": len(rows), **wins}


def biased_losses(theory: Theory) -> list[Estimates]:
    """The losses whose estimates miss their true risk, by t-tests with Bonferroni's correction."""
    errors = [
        (item, Score(item.mean - item.risk, item.std, theory.design.draws)) for item in theory.estimates
    ]
    return [item for item, error in errors if weighted_sum([(1, error)], LEVEL / len(errors)).sign]


def _rows_of(scores: Scores, table: str) -> list[dict[str, Score]]:
    rows: dict[tuple[str, str], dict[str, Score]] = {}
    for place, score in scores.items():
        if place.table == table:
            rows.setdefault((place.dataset, place.classes), {})[place.method] = score
    return list(rows.values())


def _wins(rows: list[dict[str, Score]], method: str, rivals: tuple[str, ...]) -> dict[str, int]:
    """Count the rows in which a method has a higher mean than each rival."""
    return {rival: sum(row[method].mean > row[rival].mean for row in rows) for rival in rivals}
