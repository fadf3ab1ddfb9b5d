"""The classifier's options. Standard library only, because the command's help lists them."""

from typing import Any

METHODS = ("scl-nl", "pc-sigmoid", "pc-ramp", "ova-sigmoid", "ova-ramp", "pl", "ml")
MODELS = ("mlp", "linear", "d-3-1", "d-3-K")
# Chosen with benchmarks/defaults.py. An alpha or a weight_decay of None follows from the rows.
DEFAULTS: dict[str, Any] = {
    "method": "scl-nl",
    "model": "mlp",
    "classes": None,
    "alpha": None,
    "weight_decay": None,
    "steps": 1000,
    "batch_size": 512,
    "validation_fraction": 0.2,
    "random_state": None,
    "noise_rate": 0.0,
    "transition": None,
}
MIN_ROWS = 10
MAX_CLASSES = 2000  # the label model is a K×K matrix, which is inverted
