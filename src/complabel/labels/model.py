"""The label model that a user states for their own labels."""

import numpy as np
from numpy.typing import ArrayLike

from complabel.errors import ComplabelError
from complabel.labels.transitions import check_transition, require_invertible, transition_matrix


def check_label_model(n_classes: int, noise_rate: float, transition: ArrayLike | None) -> np.ndarray:
    """The transition matrix that these options state, with rows that sum to 1 exactly."""
    uniform = transition_matrix(n_classes, noise=noise_rate)
    if transition is None:
        return uniform
    if noise_rate:
        raise ComplabelError(
            "give a noise rate or a transition matrix, not both: the matrix's diagonal is the noise"
        )
    matrix = check_transition(transition, n_classes)
    require_invertible(matrix, "such labels cannot tell all classes apart")
    return matrix


def has_true_label(ruled_out: np.ndarray, transition: np.ndarray) -> np.ndarray:
    """Rows that leave one class. They count as free of error."""
    n_classes = ruled_out.shape[1]
    # With two classes every row leaves one, so stated noise can only be about these rows.
    if n_classes == 2 and transition.trace() > 0:
        return np.zeros(len(ruled_out), bool)
    return ruled_out.sum(1) == n_classes - 1
