"""What a job keeps beside its record on request: each run's curves, test predictions and best weights."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from complabel.arrays import read_arrays, write_arrays
from complabel.experiments.records import Record, Run, read_record, record_text
from complabel.training.networks import Network
from complabel.training.problem import Problem, Scorer
from complabel.training.recipe import Recipe

CURVE_COLUMNS = ["step", "training_loss", "validation", "test_accuracy"]
_RECORD = "record"


class Details:
    """It only looks at the models that an engine hands out, so it cannot change a result."""

    def __init__(self) -> None:
        self.arrays: dict[str, Any] = defaultdict(list)

    def watching(
        self, recipe: Recipe, problem: Problem, trial: int, x: np.ndarray, classes: np.ndarray
    ) -> Problem:
        """The same problem, with a watcher that notes the learning curves."""
        import torch

        from complabel.methods.adapters import LoadedMethod
        from complabel.methods.interface import converted
        from complabel.training.loss import loss_of_scores
        from complabel.training.modules import Decoded, ModuleScorer, context_of
        from complabel.training.validation import Validation
        from complabel.user_code import seeded

        method = LoadedMethod.of(recipe)
        given = context_of(problem)
        held_out = problem.validation
        train = problem.train
        validation = Validation(recipe, method, [problem], "cpu")

        def training_loss(model: Scorer) -> float:
            """On all training rows, for the fused engine, which computes only slopes."""
            rows = torch.as_tensor(model(train.x)), torch.as_tensor(train.labels), train.n_ordinary
            return float(loss_of_scores(recipe, method, *rows, lambda risk, *of_kind: risk(*of_kind, given)))

        def watch(decay: float, step: int, model: Scorer, loss: float | None) -> None:
            with np.errstate(over="ignore", invalid="ignore"):
                loss = training_loss(model) if loss is None else loss
                accuracy = 100 * np.mean(model(x).argmax(1) == classes)
                outputs, context = model, given
                if isinstance(model, Decoded):
                    outputs, context = model.model, model.context
                elif isinstance(model, ModuleScorer):
                    outputs, context = replace(model, decode=None), model.context
                with seeded(0):  # a user's score may draw, which must not move the run's own draws
                    scores = torch.as_tensor(outputs(held_out.x))
                    score = validation.of_run(scores, converted(context, "cpu", torch.float32))
            curve = self.arrays[f"{run_name(trial, decay)}/curves"]
            # An engine may start a run again.
            curve[:] = [*(point for point in curve if point[0] < step), [step, loss, score, accuracy]]

        return replace(problem, watch=watch)

    def keep(self, trial: int, decay: float, model: Scorer, x: np.ndarray) -> None:
        run = run_name(trial, decay)
        self.arrays[f"{run}/predictions"] = model(x).argmax(1).astype(np.int32)
        self.arrays |= {f"{run}/weights/{name}": array for name, array in _weights(model).items()}

    def save(self, path: Path, record: Record) -> None:
        """Write them with the record of the same training, which so need not be trained again."""
        write_arrays(path, {**self.arrays, _RECORD: record_text(record).encode()})


def runs_in(details: Path) -> list[Run]:
    """Read the runs that a file of details holds. Those of earlier releases hold none."""
    stored = read_arrays(details, _RECORD)
    return read_record(details, text=stored[_RECORD].item().decode()).runs if stored else []


def _weights(model: Any) -> dict[str, np.ndarray]:
    """Name all the arrays that a model's predictions come from."""
    from complabel.training.modules import NetworkModule
    from complabel.training.run import state_of

    decoder = {"transition": model.context.transition.cpu().numpy()} if getattr(model, "decode", None) else {}
    model = getattr(model, "model", model)  # without that decoder
    names = ["first_weights", "first_biases", "second_weights", "second_biases"]
    if isinstance(model, Network):
        return dict(zip(names, model.parameters, strict=False)) | decoder
    tensors = model.module.state_dict()
    if isinstance(model.module, NetworkModule):
        tensors = dict(zip(names, model.module.weights, strict=False))
    if model.predict:  # the network alone would give other numbers, so it must not pass for the whole
        tensors = state_of({"model": tensors, "method": model.predict.__self__})
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()} | decoder


def run_name(trial: int, decay: float) -> str:
    return f"{trial}/{decay!r}"
