"""What a job keeps beside its record on request: each run's curves, test predictions and best weights."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from complabel.arrays import under
from complabel.experiments.kept_networks import Origin, kept
from complabel.methods.registry import CURVE_COLUMNS
from complabel.training.problem import Outcome, Point, Problem, Scorer
from complabel.training.recipe import Recipe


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
        from complabel.training.loss import loss_of_scores, with_context
        from complabel.training.modules import Decoded, context_of
        from complabel.training.validation import Validation
        from complabel.user_code import seeded

        method, given = LoadedMethod.of(recipe), context_of(problem)
        held_out, train = problem.validation, problem.train
        validation = Validation(recipe, method, [problem], "cpu")

        def training_loss(model: Scorer) -> float:
            """On all training rows, for the fused engine, which computes only slopes."""
            rows = torch.as_tensor(model(train.x)), torch.as_tensor(train.labels), train.n_ordinary
            return float(loss_of_scores(recipe, method, *rows, with_context(given)))

        def validated(model: Scorer) -> float:
            """For the accelerators, which hand out no score."""
            outputs, context = (model.model, model.context) if isinstance(model, Decoded) else (model, given)
            with seeded(0):  # a user's score may draw, which must not move the run's own draws
                scores = torch.as_tensor(outputs(held_out.x))
                return validation.of_run(scores, converted(context, "cpu", torch.float32))

        def watch(decay: float, step: int, model: Scorer, point: Point) -> None:
            with np.errstate(over="ignore", invalid="ignore"):
                loss = point["training_loss"] if point else training_loss(model)
                is_scored = "validation" in point or not recipe.selects
                score = point.get("validation", 0.0) if is_scored else validated(model)
                accuracy = 100 * np.mean(model(x).argmax(1) == classes)
            lines = {f"logged/{name}": [step, point[name]] for name in point if name not in CURVE_COLUMNS}
            for name, line in {"curves": [step, loss, score, accuracy], **lines}.items():
                curve = self.arrays[f"{run_name(trial, decay)}/{name}"]
                curve[:] = [*(each for each in curve if each[0] < step), line]  # an engine may start again

        return replace(problem, watch=watch)

    def keep(self, run: str, outcome: Outcome, predicted: np.ndarray, origin: Origin) -> None:
        arrays = {"predictions": predicted.astype(np.int32)}
        self.arrays |= {f"{run}/{name}": each for name, each in (arrays | kept(outcome.best, origin)).items()}


def curve_in(arrays: Mapping[str, Any]) -> list[Point]:
    """Join one run's arrays into points, with what its method logged."""
    points = {line[0]: dict(zip(CURVE_COLUMNS, line, strict=True)) for line in arrays["curves"]}
    for name, line in under("logged", arrays).items():
        for step, value in line:
            points[step][name] = value
    return list(points.values())


def run_name(trial: int, decay: float) -> str:
    return f"{trial}/{decay!r}"
