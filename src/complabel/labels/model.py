"""The label model: how complementary labels arise from true classes.

Planning imports this, so NumPy is loaded only for a matrix.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from complabel.errors import ComplabelError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike


@dataclass(frozen=True)
class LabelModel:
    """The default is the paper's (Eq. 5): one label a row, drawn evenly from the wrong classes."""

    bias: str = "uniform"
    noise: float = 0.0  # the share of labels that name the true class
    matrix: Any = None  # rows of P(label b | class y), in place of those two
    per_row: int | tuple[int, int] = 1  # or the fewest and the most
    partial_rate: float | None = None  # each wrong class's chance to stay a candidate
    draw: str = ""  # a user's "module:function" that draws the labels instead
    draw_options: tuple[tuple[str, Any], ...] = ()
    draw_code: str | None = None  # the digest of that function's files

    @property
    def gives_masks(self) -> bool:
        """Whether a row can have several labels."""
        return self.per_row != 1 or self.partial_rate is not None or bool(self.draw)

    @property
    def is_skewed(self) -> bool:
        """Whether its matrix is other than the paper's."""
        return self.bias != "uniform" or bool(self.noise) or self.matrix is not None

    def transition(self, n_classes: int, rng: np.random.Generator | int = 0) -> np.ndarray:
        """The matrix, or an error if the model does not fit the classes. `rng` arranges a bias."""
        from complabel.labels.draws import check_per_row
        from complabel.labels.transitions import check_transition, transition_matrix

        matrix = transition_matrix(n_classes, self.bias, self.noise, rng)
        if self.matrix is not None:
            if self.noise or self.bias != "uniform":
                raise ComplabelError(
                    "give a transition matrix or a noise rate and bias, not both: the matrix holds those two"
                )
            matrix = check_transition(self.matrix, n_classes)
        check_per_row(self.per_row, matrix)
        return matrix


UNIFORM = LabelModel()


def check_label_model(n_classes: int, noise_rate: float, transition: ArrayLike | None) -> np.ndarray:
    """The matrix that a user states for their own labels. An accuracy estimate must invert it."""
    from complabel.labels.transitions import require_invertible

    matrix = LabelModel(noise=noise_rate, matrix=transition).transition(n_classes)
    if transition is not None:
        require_invertible(matrix, "such labels cannot tell all classes apart")
    return matrix


def has_true_label(ruled_out: np.ndarray, transition: np.ndarray) -> np.ndarray:
    """Rows that leave one class. They count as free of error."""
    n_classes = ruled_out.shape[1]
    # With two classes every row leaves one, so stated noise can only be about these rows.
    return (ruled_out.sum(1) == n_classes - 1) & (n_classes > 2 or transition.trace() == 0)
