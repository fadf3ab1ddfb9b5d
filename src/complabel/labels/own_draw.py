"""Labels from a user's own function, which sees the rows and so can make them depend on the instance."""

import inspect

import numpy as np

from complabel.errors import ComplabelError
from complabel.labels.model import LabelModel
from complabel.user_code import load, seeded


def draw_with_own_function(
    model: LabelModel, x: np.ndarray, true: np.ndarray, n_classes: int, rng: np.random.Generator
) -> np.ndarray:
    """Call the function on one trial's rows, and return its labels as masks of the ruled-out classes."""
    function, options = load(model.draw, "label draw"), dict(model.draw_options)
    try:
        inspect.signature(function).bind(x, true, n_classes, rng, **options)
    except TypeError as error:
        wanted = ", ".join(["x", "classes", "n_classes", "rng", *options])
        raise ComplabelError(
            f"{model.draw} must take ({wanted}), not {inspect.signature(function)}"
        ) from error
    with seeded(int(rng.integers(2**63))):
        labels = np.asarray(function(x, true.astype(np.int64), n_classes, rng, **options))

    if (
        labels.shape == true.shape
        and labels.dtype.kind in "iu"
        and 0 <= labels.min() <= labels.max() < n_classes
    ):
        labels = labels[:, None] == np.arange(n_classes)
    if labels.dtype != bool or labels.shape != (len(true), n_classes):
        raise ComplabelError(
            f"{model.draw} must return a class from 0 to {n_classes - 1} for each of the {len(true)} rows, "
            f"or boolean masks [{len(true)}, {n_classes}]; got {labels.dtype} {list(labels.shape)}"
        )
    if labels[np.arange(len(true)), true].mean() > 0.5:
        raise ComplabelError(
            f"{model.draw} rules out the true class of most rows; if its masks mark candidates, return ~masks"
        )
    if not labels.any() or labels.all(1).any():
        fault = "every class of some row" if labels.any() else "no class of any row"
        raise ComplabelError(f"{model.draw} rules out {fault}")
    return labels.copy()
