"""How labels arise from true classes: transition[y, b] = P(label b | class y)."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from complabel.errors import ComplabelError

SUM_TOLERANCE = 0.0101  # lets 0.33, 0.33, 0.33 pass
LARGEST_CONDITION = 1e6


def check_label_model(n_classes: int, noise_rate: float, transition: ArrayLike | None) -> np.ndarray:
    """The transition matrix that these options state, with rows that sum to 1 exactly."""
    if n_classes < 2:
        raise ComplabelError(f"ruling out a class needs at least 2 classes, not {n_classes}")
    if not isinstance(noise_rate, Real) or not 0 <= noise_rate < 1 / n_classes:
        raise ComplabelError(
            f"the noise rate must be at least 0 and below 1/{n_classes}, at which labels for {n_classes} "
            f"classes are pure chance; got {noise_rate!r}"
        )
    if transition is None:
        return np.where(np.eye(n_classes, dtype=bool), noise_rate, (1 - noise_rate) / (n_classes - 1))
    if noise_rate:
        raise ComplabelError(
            "give a noise rate or a transition matrix, not both: the matrix's diagonal is the noise"
        )
    return _checked_matrix(n_classes, transition)


def has_true_label(ruled_out: np.ndarray, transition: np.ndarray) -> np.ndarray:
    """Rows that leave one class. They count as free of error."""
    n_classes = ruled_out.shape[1]
    # With two classes every row leaves one, so stated noise can only be about these rows.
    if n_classes == 2 and transition.trace() > 0:
        return np.zeros(len(ruled_out), bool)
    return ruled_out.sum(1) == n_classes - 1


def check_ruled_out(ruled_out: np.ndarray) -> None:
    for faulty, fault in ((ruled_out.all(1), "every class"), (~ruled_out.any(1), "no class")):
        if faulty.any():
            raise ComplabelError(f"row {faulty.argmax()} of the labels rules out {fault}")


def _checked_matrix(n_classes: int, transition: ArrayLike) -> np.ndarray:
    expected = f"the transition matrix must be square, {n_classes} by {n_classes} numbers"
    try:
        matrix = np.asarray(transition, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ComplabelError(f"{expected}: {error}") from error
    if matrix.shape != (n_classes, n_classes):
        raise ComplabelError(f"{expected}; got the shape {matrix.shape}")
    for number, row in enumerate(matrix, 1):
        place = f"row {number} of {n_classes} in the transition matrix"
        if not (row >= 0).all():
            raise ComplabelError(f"{place} holds {row[~(row >= 0)][0]:g}, which is not a probability")
        if abs(row.sum() - 1) > SUM_TOLERANCE:
            raise ComplabelError(
                f"{place} sums to {row.sum():g}, not 1; a row gives the chances of the labels for one class"
            )
    matrix = matrix / matrix.sum(1, keepdims=True)
    if np.linalg.cond(matrix) > LARGEST_CONDITION:
        raise ComplabelError(
            "the transition matrix is singular, or nearly so: such labels cannot tell all classes apart"
        )
    return matrix
