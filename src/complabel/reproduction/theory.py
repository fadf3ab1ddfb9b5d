"""The paper's theory: its bounds, the stored measurements, and how the two compare. This needs no torch."""

import json
from dataclasses import asdict, dataclass
from math import log, sqrt
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from complabel.files import read_errors, write_text
from complabel.keys import key_of
from complabel.seeds import stream

FORMAT = 1
LIPSCHITZ = {"sigmoid": 0.25, "ramp": 0.5}
DELTA = 0.05
BOUND_SLOPE = -0.5


@dataclass(frozen=True)
class Design:
    n_classes: int = 3
    points_per_class: int = 30
    weight_norm: float = 4.0  # features have a norm of at most 1
    draws: int = 10_000
    sizes: tuple[int, ...] = (100, 400, 1600, 6400, 25_600, 102_400)
    repeats: int = 30
    starts: int = 3
    steps: int = 100


@dataclass(frozen=True)
class Estimates:
    """Eq. 8 for one fixed model, over draws of the complementary labels."""

    form: str
    loss: str
    risk: float
    mean: float
    std: float
    edges: list[float]  # of a histogram
    counts: list[int]


@dataclass(frozen=True)
class Convergence:
    """By sample size, then by repeat."""

    form: str
    errors: list[list[float]]  # the risk of the fitted model, less the least risk
    deviations: list[list[float]]  # the largest |estimate - risk| that a search over the class found


@dataclass(frozen=True)
class Theory:
    seed: int
    design: Design
    margins: list[float]
    losses: dict[str, list[float]]  # each binary loss at the margins
    estimates: list[Estimates]
    convergence: list[Convergence]


def write_theory(path: Path, theory: Theory) -> None:
    content = asdict(theory)
    stored = {"format": FORMAT, "digest": key_of(content), "theory": content}
    write_text(path, json.dumps(stored, allow_nan=False) + "\n")


def read_theory(path: Path) -> Theory:
    with read_errors(f"the record {path}", "damaged", "Restore it, or delete it to measure it again."):
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise ValueError(f"its format {stored['format']} needs a newer complabel")
        content = stored["theory"]
        if key_of(content) != stored["digest"]:
            raise ValueError("its numbers do not match their digest")
        return TypeAdapter(Theory).validate_python(content)


def deviation_bound(form: str, k: int, n: int, complexity: float, lipschitz: float, delta: float) -> float:
    """Lemma 5: how far Eq. 8 is from the risk, for all models at once, with probability 1 - delta.

    `complexity` is the class's Rademacher complexity, for `n` labels of `k` classes.
    """
    confidence = log(2 / delta) / n
    return {
        "ova": 2 * k * (k - 1) * lipschitz * complexity + (k - 1) * sqrt(2 * confidence),
        "pc": 4 * k * (k - 1) ** 2 * lipschitz * complexity + (k - 1) ** 2 * sqrt(confidence / 2),
    }[form]


@dataclass(frozen=True)
class Rate:
    form: str
    result: str
    quantity: str
    sizes: np.ndarray
    values: np.ndarray  # [size, repeat]
    bounds: np.ndarray
    slope: float  # of the mean against n, on log axes
    intercept: float
    slope_range: tuple[float, float]  # a 95% bootstrap interval

    @property
    def violations(self) -> int:
        return int((self.values > self.bounds[:, None]).sum())

    @property
    def least_room(self) -> float:
        """The smallest ratio of a bound to a measurement."""
        return float((self.bounds / self.values.max(axis=1)).min())

    @property
    def pace(self) -> str:
        low, high = self.slope_range
        return "faster than" if high < BOUND_SLOPE else "slower than" if low > BOUND_SLOPE else "in step with"


def rates(theory: Theory) -> list[Rate]:
    design, found = theory.design, []
    sizes = np.array(design.sizes)
    for item in theory.convergence:
        # Linear scores on features of norm at most 1 have at most this complexity.
        classes = [(n, design.weight_norm / sqrt(n), LIPSCHITZ["sigmoid"]) for n in design.sizes]
        lemma = np.array([deviation_bound(item.form, design.n_classes, *of, DELTA) for of in classes])
        for result, quantity, values, bounds in (
            ("Lemma 5", "Largest deviation", np.array(item.deviations), lemma),
            ("Theorem 6", "Estimation error", np.array(item.errors), 2 * lemma),
        ):
            slope, intercept = np.polyfit(np.log(sizes), np.log(values.mean(axis=1)), 1)
            picks = stream("slope").integers(design.repeats, size=(2000, *values.shape))
            means = np.take_along_axis(values[None], picks, 2).mean(axis=2)
            low, high = np.quantile(np.polyfit(np.log(sizes), np.log(means.T), 1)[0], [0.025, 0.975])
            found.append(
                Rate(item.form, result, quantity, sizes, values, bounds, slope, intercept, (low, high))
            )
    return found
