"""From the classifier's parameters, checked, to a recipe for the training code."""

from collections.abc import Mapping
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from complabel.errors import ComplabelError
from complabel.estimator.choices import METHODS, MODELS
from complabel.methods.registry import REGISTRY
from complabel.training.recipe import ARCHITECTURES, Architecture, Recipe

MLP = Architecture(hidden=128)
PAPER_DECAYS = (1e-7, 1e-4, 1e-1)
# For scl-nl, whose loss is a likelihood: a prior on the weights. Its precision over the rows is the decay.
PRECISIONS = (1.0, 3.0, 10.0)
LEARNING_RATE = 0.01  # above this, scl-nl often gives up whole classes
VALIDATIONS = 20


def check_parameters(given: Mapping[str, Any]) -> None:
    """All but the classes and the label model, which need the labels."""
    alpha, fraction, seed = given["alpha"], given["validation_fraction"], given["random_state"]
    for name, is_valid, valid in (
        ("method", given["method"] in METHODS, f"one of {', '.join(METHODS)}"),
        ("model", given["model"] in MODELS, f"one of {', '.join(MODELS)}"),
        ("alpha", alpha is None or (isinstance(alpha, Real) and 0 <= float(alpha) <= 1), "from 0 to 1"),
        ("weight_decay", _are_decays(given["weight_decay"]), "one or more numbers, none below 0"),
        ("steps", _is_count(given["steps"], 1), "a whole number above 0"),
        ("batch_size", _is_count(given["batch_size"], 1), "a whole number above 0"),
        ("validation_fraction", isinstance(fraction, Real) and 0 < float(fraction) < 1, "between 0 and 1"),
        (
            "random_state",
            isinstance(seed, np.random.RandomState | np.random.Generator | None) or _is_count(seed, 0),
            "a whole number from 0, or a NumPy generator",
        ),
    ):
        if not is_valid:
            raise ComplabelError(f"{name} must be {valid}; got {given[name]!r}")
    if given["transition"] is not None and given["method"] != "scl-nl":
        raise ComplabelError(
            f"the method {given['method']} assumes uniform labels; a transition matrix needs scl-nl"
        )


def make_recipe(given: Mapping[str, Any], is_true: np.ndarray, n_classes: int) -> Recipe:
    method, steps = given["method"], int(given["steps"])
    if method == "scl-nl":
        risk = "fwd" if given["noise_rate"] or given["transition"] is not None else method
        loss, decays = "", tuple(each / len(is_true) for each in PRECISIONS)
    else:
        risk, _, loss = method.partition("-")
        loss, decays = loss or REGISTRY[method].default_loss, PAPER_DECAYS
    if given["weight_decay"] is not None:
        decays = tuple(sorted(set(map(float, np.atleast_1d(given["weight_decay"])))))
    return Recipe(
        {**ARCHITECTURES, "mlp": MLP}[given["model"]],
        decays,
        risk,
        loss,
        _alpha(given["alpha"], method, is_true, n_classes),
        validation="loss",
        steps=steps,
        batch_size=min(int(given["batch_size"]), len(is_true)),
        learning_rate=LEARNING_RATE,
        decay_biases=False,
        shared_start=True,
        # The paper's risks overfit and need early stopping. Under scl-nl the decay does that job better.
        validate_every=steps if method == "scl-nl" else max(steps // VALIDATIONS, 1),
        anneal_over=steps,
    )


def _alpha(stated: float | None, method: str, is_true: np.ndarray, n_classes: int) -> float:
    n_true, n_others = int(is_true.sum()), int((~is_true).sum())
    if not n_true or not n_others:
        return float(n_true > 0)
    if stated is not None:
        return float(stated)
    # A likelihood already gives each row its due. Elsewhere a true label counts as the K-1 that it rules out.
    worth = 1 if method == "scl-nl" else n_classes - 1
    return worth * n_true / (worth * n_true + n_others)


def _is_count(value: Any, least: int) -> bool:
    return isinstance(value, Integral) and int(value) >= least


def _are_decays(value: Any) -> bool:
    if value is None:
        return True
    decays = np.atleast_1d(np.array(value, dtype=object)).tolist()
    return bool(decays) and all(isinstance(each, Real) and 0 <= float(each) < inf for each in decays)
