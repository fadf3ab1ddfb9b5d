"""The estimate, its interval and the checks of its assumption, which are never shown apart."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np

from complabel.data.tabular.labelling import FileLabels
from complabel.estimator import bias
from complabel.estimator.accuracy import Estimate, estimate_accuracy
from complabel.estimator.measured_labels import MeasuredLabels, measure_labels
from complabel.labels.model import check_label_model

_TELLING_CONFLICTS = 0.002  # of the rows; fewer are slips, which hardly move the estimate


@dataclass(frozen=True)
class CheckedEstimate:
    estimate: Estimate
    measured: MeasuredLabels | None
    assumption: list[str]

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

    def with_notes(self, notes: list[str]) -> list[str]:
        """A warning comes before all else."""
        gap, estimate = [""] * bool(notes), str(self.estimate)
        if not self.estimate.trusted:
            return [
                estimate,
                "  For an estimate, give --is the true class of some random rows.",
                *gap,
                *notes,
            ]
        return [*notes, *gap, estimate, *self.assumption]


def measured(
    options: Namespace, labels: FileLabels, rows: np.ndarray, items: np.ndarray
) -> MeasuredLabels | None:
    """A label model that the user states is taken at their word."""
    if options.noise_rate is not None or options.transition:
        return None
    return measure_labels(labels.true[rows], labels.denied[rows], items)


def judge(
    options: Namespace,
    labels: FileLabels,
    transition: np.ndarray | None,
    items: np.ndarray,
    held_out: np.ndarray,
    predictions: np.ndarray,
) -> CheckedEstimate:
    """`items` go with the labelled rows, of which `held_out` picks those that `predictions` are for.

    How labels arose has nothing to do with the model, so it is judged on all labelled rows.
    """
    rows, names, noise_rate = labels.labelled, labels.classes.names, options.noise_rate or 0.0
    found = measured(options, labels, rows, items)
    matrix = found.matrix if found else check_label_model(len(names), noise_rate, transition)
    evidence = bias.in_the_labels(labels.ruled_out[rows], matrix, items, names)
    if transition is None:
        evidence = evidence or bias.in_the_answers(labels.answers[rows], items, len(names))
    if not matrix.trace() and labels.conflicts > max(2, _TELLING_CONFLICTS * len(rows)):
        evidence = f"{labels.conflicts:,} rows rule out every class, so some labels name the true one"
    estimate = estimate_accuracy(
        predictions,
        labels.ruled_out[rows[held_out]],
        noise_rate,
        transition,
        items=items[held_out],
        known=labels.true[rows[held_out]] >= 0,
        measured=found,
        names=names,
        evidence=evidence,
    )
    return CheckedEstimate(
        estimate, found, _assumption(options, found) if estimate.true_rows < estimate.rows else []
    )


def _assumption(options: Namespace, found: MeasuredLabels | None) -> list[str]:
    if found:
        return [f"  {found}", "  The estimate allows for that, and its interval for the uncertainty of it."]
    assumed, more = "labels are drawn evenly from the wrong classes", []
    if options.transition:
        assumed = "labels follow the transition matrix"
    elif options.noise_rate:
        assumed = f"{100 * options.noise_rate:g}% of labels name the true class and the rest are drawn evenly"
    else:
        more = [
            "  Any that name the true class lower the estimate unnoticed; --noise-rate corrects for them."
        ]
    return [f"  It assumes that {assumed}; these rows give no evidence against that.", *more]
