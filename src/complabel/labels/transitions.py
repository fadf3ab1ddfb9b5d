"""Label models as matrices: transition[y, b] = P(label b | class y)."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from complabel.errors import ComplabelError

# The shares of a row's likely, middling and unlikely wrong classes. Weak and strong are libcll's.
BIAS_LEVELS = {"uniform": (1.0, 1.0, 1.0), "weak": (0.45, 0.30, 0.25), "strong": (0.75, 0.24, 0.01)}
SUM_TOLERANCE = 0.0101  # lets 0.33, 0.33, 0.33 pass
LARGEST_CONDITION = 1e6
LOG_OF_ZERO = -1e9  # minus infinity would turn 0 × log 0 into NaN
TIE_BREAK = 1e-4  # the weight of the Euclidean distance beside L1, in finding a matrix's nearest row
_ARRANGEMENTS = 100  # tried until one is invertible, as nearly all are


def transition_matrix(
    n_classes: int, bias: str = "uniform", noise: float = 0.0, rng: np.random.Generator | int | None = None
) -> np.ndarray:
    """`noise` is the share of labels that name the true class. `rng` deals a bias's levels to the others."""
    check_noise(noise, n_classes)
    if bias not in BIAS_LEVELS:
        raise ComplabelError(f"unknown bias {bias!r}; valid: {', '.join(BIAS_LEVELS)}")
    is_true = np.eye(n_classes, dtype=bool)
    matrix = np.where(is_true, noise, (1 - noise) / (n_classes - 1))
    if bias == "uniform":
        return matrix
    levels, rng = np.resize(BIAS_LEVELS[bias], n_classes - 1), np.random.default_rng(rng)
    rows = np.tile((1 - noise) * levels / levels.sum(), (n_classes, 1))
    for _ in range(_ARRANGEMENTS):
        matrix[~is_true] = rng.permuted(rows, axis=1).ravel()
        if np.linalg.cond(matrix) <= LARGEST_CONDITION:
            break
    return matrix


def check_noise(noise: float, n_classes: int) -> None:
    if n_classes < 2:
        raise ComplabelError(f"ruling out a class needs at least 2 classes, not {n_classes}")
    if not isinstance(noise, Real) or not 0 <= noise < 1 / n_classes:
        raise ComplabelError(
            f"the noise rate must be at least 0 and below 1/{n_classes}, at which labels for {n_classes} "
            f"classes are pure chance; got {noise!r}"
        )


def check_transition(transition: ArrayLike, n_classes: int | None = None) -> np.ndarray:
    """The matrix, with rows that sum to 1 exactly. Without `n_classes`, any size from 2 will do."""
    size = f"{n_classes} by {n_classes} numbers" if n_classes else "with a row and a column a class"
    expected = f"the transition matrix must be square, {size}"
    try:
        matrix = np.asarray(transition, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ComplabelError(f"{expected}; its rows differ in length, or hold more than numbers") from error
    if matrix.ndim != 2 or matrix.shape != (n_classes or max(len(matrix), 2),) * 2:
        raise ComplabelError(f"{expected}; got the shape {matrix.shape}")
    for number, row in enumerate(matrix, 1):
        place = f"row {number} of {len(matrix)} in the transition matrix"
        _require_shares(row, place, "a row gives the chances of the labels for one class")
    return matrix / matrix.sum(1, keepdims=True)


def check_priors(priors: ArrayLike, n_classes: int) -> list[float]:
    shares = np.asarray(priors)
    if shares.shape != (n_classes,) or shares.dtype.kind not in "fiu":
        raise ComplabelError(f"the priors must be {n_classes} numbers, one a class; got {priors!r:.80}")
    _require_shares(shares, "the list of priors", "it gives each class's share of the rows")
    return list(shares / shares.sum())


def require_invertible(matrix: np.ndarray, reason: str) -> None:
    if np.linalg.cond(matrix) > LARGEST_CONDITION:
        raise ComplabelError(f"the transition matrix is singular, or nearly so: {reason}")


def is_biased(matrix: np.ndarray) -> bool:
    """Whether some wrong classes are likelier labels than others."""
    wrong = matrix[~np.eye(len(matrix), dtype=bool)].reshape(len(matrix), -1)
    return not np.allclose(wrong, wrong[:, :1])


def _require_shares(shares: np.ndarray, place: str, meaning: str) -> None:
    if not (shares >= 0).all():
        raise ComplabelError(f"{place} holds {shares[~(shares >= 0)][0]:g}, which is not a probability")
    if abs(shares.sum() - 1) > SUM_TOLERANCE:
        raise ComplabelError(f"{place} sums to {shares.sum():g}, not 1; {meaning}")
