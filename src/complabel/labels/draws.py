"""Drawing complementary labels from true ones."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from complabel.errors import ComplabelError
from complabel.labels.transitions import check_transition


def uniform_complementary_labels(
    labels: ArrayLike, n_classes: int, rng: np.random.Generator | int | None = None
) -> np.ndarray:
    """For each true class in 0..K-1, one of the K-1 other classes with equal probability (Eq. 5)."""
    if n_classes < 2:
        raise ComplabelError(f"a complementary label needs at least 2 classes, not {n_classes}")
    true = check_classes(labels, n_classes)
    return (true + np.random.default_rng(rng).integers(1, n_classes, true.shape)) % n_classes


def draw_complementary_labels(
    labels: ArrayLike,
    transition: ArrayLike,
    rng: np.random.Generator | int | None = None,
    per_row: int | tuple[int, int] = 1,
) -> np.ndarray:
    """Draw a label from each true class's row of the matrix or, for several a row, masks [n, K].

    A row's labels differ from each other. Their number is `per_row`, or is drawn evenly from that range.
    The matrix's diagonal stays the share that names the true class.
    """
    matrix, rng = check_transition(transition), np.random.default_rng(rng)
    check_per_row(per_row, matrix)
    true, noise = check_classes(labels, len(matrix)), matrix.diagonal()
    # Exponential clocks, at rates in proportion to the chances, ring in the order of draws without return.
    with np.errstate(divide="ignore"):
        times = rng.exponential(size=(*true.shape, len(matrix))) / (matrix - np.diag(noise))[true]
    counts = rng.integers(*per_row, true.shape, endpoint=True) if isinstance(per_row, tuple) else per_row
    is_noisy = rng.random(true.shape) < counts * noise[true]  # the true class replaces such a row's last
    ruled_out = times.argsort(-1).argsort(-1) < np.expand_dims(counts - is_noisy, -1)
    ruled_out |= np.eye(len(matrix), dtype=bool)[true] & np.expand_dims(is_noisy, -1)
    return ruled_out.argmax(-1) if per_row == 1 else ruled_out


def draw_partial_labels(
    true: np.ndarray, n_classes: int, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw masks that leave each wrong class a candidate with the chance `rate`. Some may rule out none."""
    return (rng.random((len(true), n_classes)) >= rate) & (true[:, None] != np.arange(n_classes))


def check_per_row(per_row: int | tuple[int, int], matrix: np.ndarray) -> None:
    fewest, most = per_row if isinstance(per_row, tuple) and len(per_row) == 2 else (per_row, per_row)
    if not (
        isinstance(fewest, Integral) and isinstance(most, Integral) and 1 <= fewest <= most < len(matrix)
    ):
        raise ComplabelError(
            f"with {len(matrix)} classes a row can have 1 to {len(matrix) - 1} labels, not {per_row!r}"
        )
    noise = matrix.diagonal()
    too_few = np.count_nonzero(matrix - np.diag(noise), axis=1) < most
    if most > 1 and (faulty := too_few | (most * noise > 1)).any():
        row = int(faulty.argmax())
        cause = "too few wrong classes have a chance" if too_few[row] else "the true class is too likely"
        raise ComplabelError(
            f"row {row + 1} of the transition matrix cannot give {most} different labels: {cause}"
        )


def check_ruled_out(ruled_out: np.ndarray) -> None:
    for faulty, fault in ((ruled_out.all(1), "every class"), (~ruled_out.any(1), "no class")):
        if faulty.any():
            raise ComplabelError(f"row {faulty.argmax()} of the labels rules out {fault}")


def check_classes(labels: ArrayLike, n_classes: int) -> np.ndarray:
    true = np.asarray(labels)
    if true.size and (true.dtype.kind not in "iu" or true.min() < 0 or true.max() >= n_classes):
        raise ComplabelError(f"labels must be integers from 0 to {n_classes - 1}")
    return true.astype(np.int64)
