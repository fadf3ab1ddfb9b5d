"""Choosing among a trial's candidates. Test results never enter this module."""

from collections.abc import Iterable
from dataclasses import dataclass

from complabel.errors import ComplabelError


@dataclass(frozen=True)
class Candidate:
    """What validation saw of one run. A diverged run has no step and no score."""

    weight_decay: float
    best_step: int | None
    validation: float | None
    record: str = ""  # which holds the run; a search over more than the decay has several


@dataclass(frozen=True)
class Choice:
    weight_decay: float
    best_step: int
    diverged: int  # candidates that were left out
    record: str = ""


def select(candidates: Iterable[Candidate], source: str, diverged_at: int | None = None) -> Choice:
    """Choose the lowest validation score; of equals, the earliest step, the smallest decay, the first.

    `source` and `diverged_at` are for the error when every candidate diverged.
    """
    usable: list[tuple[float, int, float, int, str]] = []
    diverged = 0
    for candidate in candidates:
        if candidate.validation is None or candidate.best_step is None:
            diverged += 1
        else:
            rank = candidate.validation, candidate.best_step, candidate.weight_decay, len(usable)
            usable.append((*rank, candidate.record))
    if not usable:
        when = f", the first at step {diverged_at}" if diverged_at else ""
        raise ComplabelError(
            f"every run of {source} diverged{when}. Lower the learning rate, or try other weight decays."
        )
    _, best_step, weight_decay, _, record = min(usable)
    return Choice(weight_decay, best_step, diverged, record)
