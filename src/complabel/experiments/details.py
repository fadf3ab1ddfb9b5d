"""What a job keeps beside its record on request: each run's curves, test predictions and best weights."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from complabel.training.networks import Network
from complabel.training.problem import Problem, Scorer, Tally
from complabel.training.recipe import Recipe
from complabel.util.files import atomic_writer

CURVE_COLUMNS = ["step", "training_loss", "validation", "test_accuracy"]


class Details:
    """It only looks at the models that an engine hands out, so it cannot change a result."""

    def __init__(self) -> None:
        self._arrays: dict[str, Any] = defaultdict(list)

    def watching(
        self, recipe: Recipe, problem: Problem, trial: int, x: np.ndarray, classes: np.ndarray
    ) -> Problem:
        """The same problem, with a watcher that notes the learning curves."""
        import torch

        from complabel.training.plain_loop import validate

        held_out = problem.validation
        constant = Tally.of(recipe, held_out, problem.n_classes).constant
        labels = torch.as_tensor(held_out.labels)
        training_loss = cache(partial(_training_loss, recipe, problem))

        def watch(decay: float, step: int, model: Scorer, loss: float | None) -> None:
            with np.errstate(over="ignore", invalid="ignore"):
                loss = training_loss()(model) if loss is None else loss
                accuracy = 100 * np.mean(model(x).argmax(1) == classes)
                score = constant + validate(
                    recipe, torch.as_tensor(model(held_out.x)), labels, held_out.n_ordinary
                )
            self._arrays[f"{run_name(trial, decay)}/curves"].append([step, loss, score, accuracy])

        return replace(problem, watch=watch)

    def keep(self, trial: int, decay: float, model: Scorer, x: np.ndarray) -> None:
        run = run_name(trial, decay)
        self._arrays[f"{run}/predictions"] = model(x).argmax(1).astype(np.int32)
        self._arrays |= {f"{run}/weights/{name}": array for name, array in _weights(model).items()}

    def save(self, path: Path) -> None:
        with atomic_writer(path) as file:
            np.savez(file, **self._arrays)


def _training_loss(recipe: Recipe, problem: Problem) -> Callable[[Scorer], float]:
    """On all training rows, for the fused engine, which computes only slopes."""
    import torch

    from complabel.methods.adapters import LoadedMethod
    from complabel.training.torch_engine.stack_loss import StackLoss

    rows, labels = problem.train, torch.as_tensor(problem.train.labels)[None, None]
    loss = StackLoss(recipe, LoadedMethod(recipe.method, recipe.loss, dict(recipe.options)), [problem], "cpu")
    return lambda model: float(
        loss.of_scores(torch.as_tensor(model(rows.x))[None, None], labels, rows.n_ordinary)
    )


def _weights(model: Any) -> dict[str, np.ndarray]:
    model = getattr(model, "model", model)  # without CPE's decoder
    if isinstance(model, Network):
        names = ["first_weights", "first_biases", "second_weights", "second_biases"]
        return dict(zip(names, model.parameters, strict=False))
    return {name: tensor.cpu().numpy() for name, tensor in model.module.state_dict().items()}


def run_name(trial: int, decay: float) -> str:
    return f"{trial}/{decay!r}"
