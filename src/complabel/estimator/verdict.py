"""The one place where an estimate is assembled: the label model, the checks of it, and the accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from complabel.estimator import bias
from complabel.estimator.accuracy import Estimate, estimate_accuracy
from complabel.estimator.measured_labels import MeasuredLabels, measure_labels
from complabel.labels.model import check_label_model
from complabel.util.option_names import option

_TELLING_CONFLICTS = 0.002  # of the rows; fewer are slips, which hardly move the estimate


@dataclass(frozen=True)
class LabelledRows:
    """The labels of some rows, and what the user has stated about how they arose."""

    names: Sequence[object]  # of the classes
    ruled_out: np.ndarray  # rows by classes; a true label rules out all the others
    denied: np.ndarray  # the same from the complementary labels alone, which can contradict a true one
    true: np.ndarray  # each row's known class, or -1
    items: np.ndarray
    noise_rate: float | None = None
    transition: ArrayLike | None = None
    answers: np.ndarray | None = None  # 1 for yes, -1 for no, and 0 for no answer
    conflicts: int = 0  # further rows, which were left out because they rule out every class

    def measured(self, rows: np.ndarray | slice = slice(None)) -> MeasuredLabels | None:
        """Measure how the labels of `rows` err. A label model that the user states is taken at their word."""
        if self.noise_rate is not None or self.transition is not None:
            return None
        return measure_labels(self.true[rows], self.denied[rows], self.items[rows])


@dataclass(frozen=True)
class CheckedEstimate:
    """An estimate with its assumption, and notes on the table. Printing it shows all three."""

    estimate: Estimate
    measured: MeasuredLabels | None
    assumption: Sequence[str]
    notes: Sequence[str] = ()

    def as_dict(self) -> dict[str, Any]:
        estimate = self.estimate
        return {
            "trusted": estimate.trusted,
            "warning": estimate.bias_warning,
            "accuracy": estimate.clipped,
            "low": estimate.low,
            "high": estimate.high,
            "unclipped_accuracy": estimate.accuracy,
            "upper_bound": estimate.upper_bound,
            "rows": estimate.rows,
            "items": estimate.items,
            "true_rows": estimate.true_rows,
            "rows_for_two_points": estimate.rows_for_two_points,
            "measured_noise_rate": self.measured and self.measured.noise_rate,
            "class_warning": estimate.class_warning,
        }

    def __str__(self) -> str:
        """The notes and then the estimate, unless that is a warning, which comes before all else."""
        notes = "\n".join(self.notes)
        if self.estimate.trusted:
            parts = [notes, "\n".join([str(self.estimate), *self.assumption])]
        else:
            cure = f"  For an estimate, give {option('true')} the true class of some random rows."
            parts = [f"{self.estimate}\n{cure}", notes]
        return "\n\n".join(filter(None, parts))


def judge(
    labels: LabelledRows, held_out: np.ndarray, predictions: np.ndarray, weights: np.ndarray | None = None
) -> CheckedEstimate:
    """Estimate the accuracy of `predictions`, which are for the rows that `held_out` picks.

    How labels arose has nothing to do with the model, so that is judged on all rows.
    """
    measured, noise_rate = labels.measured(), labels.noise_rate or 0.0
    stated = check_label_model(len(labels.names), noise_rate, labels.transition)
    estimate = estimate_accuracy(
        predictions,
        labels.ruled_out[held_out],
        noise_rate,
        labels.transition,
        items=labels.items[held_out],
        weights=weights,
        known=labels.true[held_out] >= 0,
        measured=measured,
        names=labels.names,
        evidence=_evidence(labels, measured.matrix if measured else stated),
    )
    return CheckedEstimate(
        estimate, measured, _assumption(labels, measured) if estimate.true_rows < estimate.rows else []
    )


def _evidence(labels: LabelledRows, matrix: np.ndarray) -> str | None:
    """What the labels alone show against the label model `matrix`."""
    if not matrix.trace() and labels.conflicts > max(2, _TELLING_CONFLICTS * len(labels.items)):
        return f"{labels.conflicts:,} rows rule out every class, so some labels name the true one"
    found = bias.in_the_labels(labels.ruled_out, matrix, labels.items, labels.names)
    if found or labels.answers is None or labels.transition is not None:
        return found
    return bias.in_the_answers(labels.answers, labels.items, len(labels.names))


def _assumption(labels: LabelledRows, measured: MeasuredLabels | None) -> list[str]:
    if measured:
        return [
            f"  {measured}",
            "  The estimate allows for that, and its interval for the uncertainty of it.",
        ]
    assumed, more = "labels are drawn evenly from the wrong classes", []
    if labels.transition is not None:
        assumed = "labels follow the transition matrix"
    elif labels.noise_rate:
        assumed = f"{100 * labels.noise_rate:g}% of labels name the true class and the rest are drawn evenly"
    else:
        more = [
            f"  Any that name the true class lower the estimate unnoticed; "
            f"{option('noise_rate')} corrects for them."
        ]
    return [f"  It assumes that {assumed}; these rows give no evidence against that.", *more]
