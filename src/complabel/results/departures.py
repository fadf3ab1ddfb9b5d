"""What counts as a departure from the paper's text, for captions and the report alike.

A reading in the configuration only sets training keys. Which departures it makes is read from those.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from complabel.labels.model import LabelModel
from complabel.methods.registry import spec_of
from complabel.training.recipe import Architecture, Recipe

Trained = dict[str, Any]  # what a cell was trained with, by the names of its spec's fields

_PAPER: Trained = {
    **{field.name: field.default for part in (Recipe, Architecture, LabelModel) for field in fields(part)},
    "validation_fraction": 0.25,
    "standardise": "features",
}


@dataclass(frozen=True)
class Departure:
    """One of the departures that were inferred from the published numbers."""

    name: str
    action: str  # for a reader who does not know the paper
    clause: str  # for a caption
    test: Callable[[Trained], bool]
    touches: Callable[[Trained], bool] = lambda of: True  # whether it can change a cell's numbers

    def is_made(self, stated: Trained) -> bool:
        return self.test(_PAPER | stated)


SHARED_LAYER = Departure(
    "Shared hidden layer",
    "sharing one hidden layer among the classes, where the text gives each class its own network",
    "the classes share one hidden layer (d-3-K) instead of having one d-3-1 network each",
    test=lambda of: of["hidden"] == 3 and not of["per_class"] and not of["factory"],
    touches=lambda of: of["hidden"] > 0,
)
COUNTING = Departure(
    "Validation by counting",
    "selecting the model that contradicts the fewest held-out labels, where the text estimates its risk",
    "validation counts predictions that contradict their label instead of using the zero-one risk",
    test=lambda of: of["validation"] == "hits",
)
NO_FACTOR = Departure(
    "No factor K−1",
    "not multiplying the complementary loss by K−1, the number of wrong classes",
    "training drops the factor K-1 from the complementary loss",
    test=lambda of: not of["class_factor"],
    touches=lambda of: of["alpha"] < 1 and spec_of(of["risk"]).unbiased,
)
SUMMED_LOSS = Departure(
    "Summed loss",
    "summing the loss over a batch, where the text averages it",
    "a batch's loss is summed instead of averaged",
    test=lambda of: of["loss_scale"] == of["batch_size"] > 1,
)
FEWER_ROWS = Departure(
    "Fewer rows for OL",
    "training the model that has only ordinary labels on one in K of them, for K classes",
    "ordinary labels alone (α = 1) train on one K-th of their rows",
    test=lambda of: of["thin_ordinary"],
    touches=lambda of: of["alpha"] == 1,
)
INFERRED = [SHARED_LAYER, COUNTING, NO_FACTOR, SUMMED_LOSS, FEWER_ROWS]  # as the report adds them


def clauses_of(stated: Trained) -> dict[str, str]:
    """Every way to depart from the text, by topic, each with its clause or, if it is not taken, with none.

    What is not stated counts as the paper's. Choices that its text leaves open are no departures.
    """
    of = _PAPER | stated
    is_scaled = of["loss_scale"] != 1 and not SUMMED_LOSS.is_made(of)
    length = f"{of['epochs']} epochs" if of["epochs"] else f"{of['steps']} steps"
    interval = "epoch" if of["validate_every"] == "epoch" else f"{of['validate_every']} steps"
    optimiser = {"adamw": "AdamW", "sgd": "SGD"}.get(of["optimiser"])
    scores = {"covering": "the covering rate", "scel": "SCEL", "oracle": "the true classes"}
    score = of["validation"] if ":" in of["validation"] else scores.get(of["validation"])
    departing = {
        "model": _other_model(of),
        "validation": score and f"validation uses {score} instead of the zero-one risk",
        **{departure.name: departure.is_made(of) and departure.clause for departure in INFERRED},
        "scale": is_scaled and f"the loss is multiplied by {of['loss_scale']:g}",
        "optimiser": optimiser and f"the optimiser is {optimiser}",
        "schedule": of["schedule"] != "constant" and f"the learning rate follows a {of['schedule']} schedule",
        "length": length != "5000 steps" and f"training takes {length}",
        "batch": of["batch_size"] != 100 and f"a batch has {of['batch_size']} rows",
        "interval": of["validate_every"] != 1 and f"validation comes every {interval}",
        "holdout": of["validation_fraction"] not in (0, 0.25)
        and f"{100 * of['validation_fraction']:g}% of the training rows are held out",
        "selection": of["validation"] == "none" and "no rows are held out, and the last model is tested",
        "augmentation": (of["augment"] or of["strong_augment"]) and "the training rows are augmented",
        "warm-up": of["warmup"] and "the learning rate warms up",
        "clipping": of["clip_norm"] and "gradients are clipped",
        "precision": of["precision"] != "float32" and "the precision is mixed",
        "dropout": of["dropout"] and f"dropout is {of['dropout']:g}",
        "features": of["standardise"] in ("unit", "range", "none") and "the features are not standardised",
        "labels": (of["bias"] != "uniform" or of["noise"] or of["matrix"] or of["draw"])
        and "labels are not uniform",
        "label count": has_several_labels(of) and "a row has several complementary labels",
    }
    return {topic: clause or "" for topic, clause in departing.items()}


def has_several_labels(of: Trained) -> bool:
    """Whether the labels are drawn so that a row can have several."""
    return LabelModel(per_row=of["per_row"], partial_rate=of["partial_rate"], draw=of["draw"]).gives_masks


def _other_model(of: Trained) -> str | None:
    """Name a model that is neither linear nor one with the paper's 3 hidden units."""
    if of["factory"]:
        return f"the model is {of['factory']}"
    if of["hidden"] in (0, 3):
        return None
    return f"the model is d-{of['hidden']}-{1 if of['per_class'] else 'K'}"
