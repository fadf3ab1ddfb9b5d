"""From the classifier's parameters, checked, to a recipe for the training code."""

from collections.abc import Mapping
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from complabel.classifier.choices import MODELS, OTHER_LEARNERS, methods, takes_matrix
from complabel.errors import ComplabelError
from complabel.limits import MAX_HIDDEN
from complabel.methods import registry
from complabel.training.recipe import ARCHITECTURES, Architecture, Recipe

PAPER_METHODS = ("ova", "pc", "ml", "pl")
PRODEN_METHODS = ("proden", "proden-jitter")
PAPER_DECAYS = (1e-7, 1e-4, 1e-1)
# The later methods get a prior on the weights, as a likelihood would. Its precision over n is the decay.
PRECISIONS = (1.0, 3.0, 10.0)
# A mix spends the time of that choice on its other learners, and one pass over many rows cannot overfit.
SOLE_PRECISION = 3.0
# With labels worth fewer true ones a class than this, those precisions would leave few weights standing.
ENOUGH_LABELS = 15
HIDDEN = 128
STEPS = 1000  # or as many as one pass over the rows takes
# PRODEN trains on its own beliefs, and dropout keeps it from fixing on the first ones.
PRODEN_PRECISIONS, PRODEN_HIDDEN, PRODEN_DROPOUT = (1.0,), 256, 0.2
# The noise on its inputs has this variance over n, as the decay has, up to a limit.
JITTER_VARIANCE, MOST_JITTER = 200.0, 0.45
VALIDATIONS = 20


def check_parameters(given: Mapping[str, Any]) -> None:
    """Check all parameters but the classes and the label model, which need the labels."""
    alpha, fraction, seed = given["alpha"], given["validation_fraction"], given["random_state"]
    hidden, dropout, rate = given["hidden"], given["dropout"], given["learning_rate"]
    for name, is_valid, valid in (
        ("method", given["method"] in methods(), f"one of auto, {', '.join(registry.METHODS)}"),
        ("model", given["model"] in MODELS, f"one of {', '.join(MODELS)}"),
        ("alpha", alpha is None or (isinstance(alpha, Real) and 0 <= float(alpha) <= 1), "from 0 to 1"),
        ("weight_decay", _are_decays(given["weight_decay"]), "one or more numbers, none below 0"),
        ("steps", given["steps"] is None or _is_count(given["steps"], 1), "a whole number above 0"),
        ("batch_size", _is_count(given["batch_size"], 1), "a whole number above 0"),
        ("validation_fraction", isinstance(fraction, Real) and 0 < float(fraction) < 1, "between 0 and 1"),
        (
            "random_state",
            isinstance(seed, np.random.RandomState | np.random.Generator | None) or _is_count(seed, 0),
            "a whole number from 0, or a NumPy generator",
        ),
        (
            "hidden",
            hidden is None or (_is_count(hidden, 1) and hidden <= MAX_HIDDEN),
            f"from 1 to {MAX_HIDDEN:,}",
        ),
        ("hidden", hidden is None or given["model"] in ("auto", "mlp"), "left out, unless the model is mlp"),
        (
            "dropout",
            dropout is None or (isinstance(dropout, Real) and 0 <= float(dropout) < 1),
            "from 0 to below 1",
        ),
        ("dropout", not dropout or given["model"] != "linear", "left out for the linear model"),
        ("learning_rate", isinstance(rate, Real) and 0 < float(rate) < inf, "a number above 0"),
    ):
        if not is_valid:
            raise ComplabelError(f"{name} must be {valid}; got {given[name]!r}")
    if given["model"] in OTHER_LEARNERS and (asked := network_choices(given)):
        raise ComplabelError(f"{asked[0]} is for networks, so leave it out for the model {given['model']}")
    if given["transition"] is not None and not takes_matrix(given["method"]):
        able = ", ".join(name for name in registry.METHODS if registry.REGISTRY[name].uses_matrix)
        raise ComplabelError(
            f"the method {given['method']} assumes uniform labels; "
            f"a transition matrix needs scl-nl or one of {able}"
        )


def network_choices(given: Mapping[str, Any]) -> list[str]:
    """The parameters that are given although only a network has them. In a mix they would hardly count."""
    named = [] if given["method"] == "auto" else ["method"]
    return named + [
        name for name in ("alpha", "weight_decay", "hidden", "dropout") if given[name] is not None
    ]


def is_stated(given: Mapping[str, Any]) -> bool:
    """Whether the parameters say how labels arose. Otherwise they count as uniform and free of noise."""
    return bool(given["noise_rate"]) or given["transition"] is not None


def choose_method(method: str, complementary: np.ndarray, has_label_model: bool) -> str:
    """Resolve "auto", given the mask of the rows that have no true label.

    PRODEN picks among a row's candidates, which works when they are few. Where a row rules out little, or
    it is known how labels arose, their likelihood does better.
    """
    if method != "auto":
        return method
    has_few_candidates = len(complementary) > 0 and complementary.mean() > 0.5
    return "proden-jitter" if has_few_candidates and not has_label_model else "scl-nl"


def make_recipe(
    given: Mapping[str, Any],
    method: str,
    is_true: np.ndarray,
    weights: np.ndarray,
    ruled_out: np.ndarray,
    is_sparse: bool,
    is_mixed: bool = False,
) -> Recipe:
    spec, loss = registry.find(method)
    batch_size, is_proden = min(int(given["batch_size"]), len(is_true)), method in PRODEN_METHODS
    one_pass = -(-len(is_true) // batch_size)
    steps = int(given["steps"] or max(STEPS, one_pass))
    model = "mlp" if given["model"] == "auto" else given["model"]
    is_balanced = given["method"] == "auto" and not is_proden
    is_settled = is_mixed or STEPS < steps == one_pass
    precisions = PRODEN_PRECISIONS if is_proden else (SOLE_PRECISION,) if is_settled else PRECISIONS
    n_classes = ruled_out.shape[1]
    worth = float(ruled_out.sum()) / (n_classes - 1) / n_classes
    easing = min(1.0, worth / ENOUGH_LABELS) ** 2 if is_balanced else 1.0
    decays = tuple(easing * each / len(is_true) for each in precisions)
    if given["weight_decay"] is not None:
        decays = tuple(sorted(set(map(float, np.atleast_1d(given["weight_decay"])))))
    elif spec.name in PAPER_METHODS:
        decays = PAPER_DECAYS
    mlp = Architecture(int(given["hidden"] or (PRODEN_HIDDEN if is_proden else HIDDEN)))
    usual_dropout = PRODEN_DROPOUT if is_proden and model == "mlp" else 0.0
    # The paper's risks and the unbiased ones overfit. Elsewhere the decay does better than early stopping.
    stops_early = spec.name in PAPER_METHODS or spec.inverts_matrix
    jitter = 0.0 if is_sparse else min(MOST_JITTER, (JITTER_VARIANCE / len(is_true)) ** 0.5)
    risk = "fwd" if method == "scl-nl" and is_stated(given) else spec.name
    return Recipe(
        {**ARCHITECTURES, "mlp": mlp}[model],
        decays,
        registry.BALANCED.name if is_balanced else risk,
        loss,
        # A likelihood gives each row its due. In the paper a true label counts as the K-1 that it rules out.
        _alpha(given["alpha"], is_true, weights, n_classes - 1 if spec.name in PAPER_METHODS else 1),
        validation="loss",
        steps=steps,
        batch_size=batch_size,
        learning_rate=float(given["learning_rate"]),
        decay_biases=False,
        shared_start=True,
        validate_every=max(steps // VALIDATIONS, 1) if stops_early else steps,
        anneal_over=steps,
        options=(("jitter", jitter),) if "jitter" in spec.options else (),
        dropout=usual_dropout if given["dropout"] is None else float(given["dropout"]),
    )


def _alpha(stated: float | None, is_true: np.ndarray, weights: np.ndarray, worth: int) -> float:
    true, others = float(weights[is_true].sum()), float(weights[~is_true].sum())
    if not true or not others:
        return float(true > 0)
    return worth * true / (worth * true + others) if stated is None else float(stated)


def _is_count(value: Any, least: int) -> bool:
    return isinstance(value, Integral) and int(value) >= least


def _are_decays(value: Any) -> bool:
    if value is None:
        return True
    decays = np.atleast_1d(np.array(value, dtype=object)).tolist()
    return bool(decays) and all(isinstance(each, Real) and 0 <= float(each) < inf for each in decays)
