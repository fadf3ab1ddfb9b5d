"""The classifier's options. Standard library only, because the command's help lists them."""

from typing import Any

from complabel.methods import registry

OTHER_LEARNERS = ("trees", "neighbours")
MODELS = ("auto", "mlp", "linear", "d-3-1", "d-3-K", *OTHER_LEARNERS)
# Chosen with benchmarks/accuracy.py. None follows from the method and the rows, as settings.py says.
DEFAULTS: dict[str, Any] = {
    "method": "auto",
    "model": "auto",
    "classes": None,
    "alpha": None,
    "weight_decay": None,
    "steps": None,
    "batch_size": 512,
    "validation_fraction": 0.2,
    "random_state": None,
    "random": False,
    "noise_rate": 0.0,
    "transition": None,
    "hidden": None,
    "dropout": None,
    "learning_rate": 0.01,  # above this, scl-nl often gives up whole classes
    "device": "cpu",
}
MIN_ROWS = 10


def methods() -> list[str]:
    return ["auto", *(name for name in registry.names() if not registry.find(name)[0].for_experiments)]


def takes_matrix(method: str) -> bool:
    """Given a matrix, scl-nl turns into its forward correction."""
    return method in ("auto", "scl-nl") or registry.find(method)[0].uses_matrix
