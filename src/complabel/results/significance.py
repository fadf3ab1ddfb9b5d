"""Which methods are best, or not shown to be worse than the best.

Accuracies are exact fractions here, so a tie or a zero variance never depends on rounding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import sqrt
from statistics import mean, variance

from complabel.errors import ComplabelError


@dataclass(frozen=True)
class MethodTrials:
    """One method's trials on one setting."""

    name: str  # for error messages
    accuracies: Sequence[Fraction]
    digests: Sequence[str]


@dataclass(frozen=True)
class Verdict:
    """Whether a method is bold. The p-values are None for a best method, and with too few trials."""

    bold: bool
    p_value: float | None
    holm_p_value: float | None


def paired_p_value(first: Sequence[Fraction], second: Sequence[Fraction]) -> float:
    differences = [a - b for a, b in zip(first, second, strict=True)]
    n = len(differences)
    return _two_sided(mean(differences), variance(differences) / n, n - 1)


def welch_p_value(first: Sequence[Fraction], second: Sequence[Fraction]) -> float:
    a, b = variance(first) / len(first), variance(second) / len(second)
    spread = a**2 / (len(first) - 1) + b**2 / (len(second) - 1)
    freedom = float((a + b) ** 2 / spread) if spread else 0.0  # unused without any variance
    return _two_sided(mean(first) - mean(second), a + b, freedom)


TESTS: dict[str, Callable[[Sequence[Fraction], Sequence[Fraction]], float]] = {
    "paired": paired_p_value,
    "welch": welch_p_value,
}


def compare(
    samples: Sequence[MethodTrials], test: str, level: float, fewest_trials: int = 2
) -> list[Verdict]:
    """Test each method against the best mean. Where several share it, the largest p-value counts."""
    if test not in TESTS:
        raise ComplabelError(f"unknown t-test {test!r}; the tests are {', '.join(TESTS)}")
    if test == "paired":
        _check_paired(samples)
    means = [mean(sample.accuracies) for sample in samples]
    best = [index for index, value in enumerate(means) if value == max(means)]
    p_values = {
        index: max(TESTS[test](sample.accuracies, samples[other].accuracies) for other in best)
        for index, sample in enumerate(samples)
        if index not in best and len(sample.accuracies) >= fewest_trials
    }
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    bold = {*best, *(index for index, p_value in p_values.items() if p_value >= level)}
    return [Verdict(index in bold, p_values.get(index), adjusted.get(index)) for index in range(len(samples))]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    adjusted = [0.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = floor
    return adjusted


def _two_sided(difference: Fraction, squared_error: Fraction, freedom: float) -> float:
    if squared_error == 0:  # t is 0/0 or infinite
        return 1.0 if difference == 0 else 0.0
    from scipy.special import stdtr  # here, so that the jobs which only print tables never load SciPy

    return float(2 * stdtr(freedom, -sqrt(difference**2 / squared_error)))


def _check_paired(samples: Sequence[MethodTrials]) -> None:
    first, *others = samples
    for other in others:
        for trial, (a, b) in enumerate(zip(first.digests, other.digests, strict=True)):
            if a != b:
                raise ComplabelError(
                    f"a paired t-test needs the same rows and labels, but trial {trial} differs between "
                    f"{first.name} and {other.name}. Delete both to train them again, or set "
                    "statistics.test to welch."
                )
