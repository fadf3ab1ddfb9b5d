"""The estimate, its interval and the check of its assumption, which are never shown apart."""

from argparse import Namespace
from typing import Any

from complabel.estimator.accuracy import Estimate


def as_dict(estimate: Estimate) -> dict[str, Any]:
    return {
        "accuracy": _fraction(estimate.accuracy),
        "low": _fraction(estimate.low),
        "high": _fraction(estimate.high),
        "unclipped_accuracy": float(estimate.accuracy),
        "rows": int(estimate.rows),
        "true_rows": int(estimate.true_rows),
        "rows_for_two_points": int(estimate.rows_for_two_points),
        "warning": estimate.bias_warning,
    }


def as_lines(estimate: Estimate, options: Namespace) -> list[str]:
    accuracy, low, high = map(_fraction, (estimate.accuracy, estimate.low, estimate.high))
    true = f", {estimate.true_rows:,} of them with a true label" if estimate.true_rows else ""
    lines = [
        f"Estimated accuracy: {accuracy:.1%} (95% interval {low:.1%} to {high:.1%})",
        f"  From {estimate.rows:,} held-out rows{true}. "
        f"About {estimate.rows_for_two_points:,} such rows would give ±2 points.",
    ]
    if abs(accuracy - estimate.accuracy) > 1e-9:
        lines.append(f"  The formula gave {estimate.accuracy:.1%}, by chance or because labels are wrong.")
    if estimate.bias_warning:
        lines.append(f"Warning: {estimate.bias_warning}")
    elif estimate.true_rows < estimate.rows:
        lines.append(f"  It assumes that {_assumption(options)}; these rows give no evidence against that.")
    return lines


def _assumption(options: Namespace) -> str:
    if options.transition:
        return "labels follow the transition matrix"
    if options.noise_rate:
        return f"{100 * options.noise_rate:g}% of labels name the true class and the rest are drawn evenly"
    return "labels are drawn evenly from the wrong classes"


def _fraction(value: float) -> float:
    return min(1.0, max(0.0, float(value)))
