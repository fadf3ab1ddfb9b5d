"""Holding the measured errors against the bounds."""

from dataclasses import dataclass

import numpy as np

from complabel.reproduction.theory.bounds import (
    LIPSCHITZ,
    deviation_bound,
    estimation_error_bound,
    linear_complexity,
)
from complabel.reproduction.theory.record import Theory
from complabel.seeds import stream

DELTA = 0.05
BOUND_SLOPE = -0.5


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
        for result, quantity, measured, bound in (
            ("Lemma 5", "Largest deviation", item.deviations, deviation_bound),
            ("Theorem 6", "Estimation error", item.errors, estimation_error_bound),
        ):
            values = np.array(measured)
            classes = [(n, linear_complexity(design.weight_norm, 1, n)) for n in design.sizes]
            bounds = np.array(
                [bound(item.form, design.n_classes, *of, LIPSCHITZ["sigmoid"], DELTA) for of in classes]
            )
            slope, intercept = np.polyfit(np.log(sizes), np.log(values.mean(axis=1)), 1)
            picks = stream("slope").integers(design.repeats, size=(2000, *values.shape))
            means = np.take_along_axis(values[None], picks, 2).mean(axis=2)
            low, high = np.quantile(np.polyfit(np.log(sizes), np.log(means.T), 1)[0], [0.025, 0.975])
            found.append(
                Rate(item.form, result, quantity, sizes, values, bounds, slope, intercept, (low, high))
            )
    return found
