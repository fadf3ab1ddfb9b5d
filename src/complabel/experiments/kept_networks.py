"""A trained model as plain arrays, and `load_network`, which makes it predict again.

The arrays under weights/ are the model's own, and those under network/ say how to read rows with it.
"""

import json
from dataclasses import dataclass, fields, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from complabel.arrays import read_arrays, under
from complabel.config.specs import JobSpec, SplitSpec
from complabel.errors import ComplabelError
from complabel.experiments.splits import Split
from complabel.keys import is_library, user_files
from complabel.seeds import stream
from complabel.training.networks import Network
from complabel.training.problem import Pixels, Problem, problem_from_rows

FORMAT = 1
_LAYERS = ["first_weights", "first_biases", "second_weights", "second_biases"]


class Origin(NamedTuple):
    """What a model was trained as."""

    spec: JobSpec
    problem: Problem
    moments: np.ndarray  # [2, d]: each feature's centre and scale


def kept(model: Any, origin: Origin) -> dict[str, Any]:
    """Name all the arrays that a model's predictions come from."""
    spec, problem, moments = origin
    ends = [problem.pixels.black, problem.pixels.white] if problem.pixels else []
    about = {"format": FORMAT, "spec": spec.to_json(), "rows": len(problem.train.labels), "ends": ends}
    network = {"about": json.dumps(about), "moments": moments, "probe": model(_probe(problem))}
    if context := getattr(model, "context", None):
        network |= {field.name: getattr(context, field.name).cpu().numpy() for field in fields(context)}
    decoder = {"transition": network["transition"]} if getattr(model, "decode", None) else {}
    model = getattr(model, "model", model)  # without that decoder
    if isinstance(model, Network):
        weights = dict(zip(_LAYERS, model.parameters, strict=False))
    else:
        weights = {name: tensor.detach().cpu().numpy() for name, tensor in _tensors(model).items()}
    parts = {"weights": weights | decoder, "network": network}
    return {f"{part}/{name}": array for part, arrays in parts.items() for name, array in arrays.items()}


def _tensors(scorer: Any) -> dict[str, Any]:
    from complabel.training.modules import NetworkModule
    from complabel.training.run import state_of

    tensors = scorer.module.state_dict()
    if isinstance(scorer.module, NetworkModule):
        tensors = dict(zip(_LAYERS, tensors.values(), strict=False))
    # If the method predicts, the network alone would give other numbers, and must not pass for the whole.
    return state_of({"model": tensors, "method": scorer.predict.__self__}) if scorer.predict else tensors


def _probe(problem: Problem) -> np.ndarray:
    """Make up rows. A model's scores for them tell whether it has come back whole."""
    rows = stream("probe").standard_normal((8, problem.train.x.shape[1]), np.float32)
    return rows * problem.pixels.moments[1] + problem.pixels.moments[0] if problem.pixels else rows


@dataclass(frozen=True)
class KeptNetwork:
    """Made by `load_network`. It takes rows or images as they are in the data set, not standardised."""

    classes: np.ndarray
    module: Any  # the torch module, which takes standardised inputs
    _scorer: Any
    _split: SplitSpec
    _moments: np.ndarray

    def predict(self, x: ArrayLike) -> np.ndarray:
        """The name of each row's class."""
        return self.classes[self.scores(x).argmax(1)]

    def scores(self, x: ArrayLike) -> np.ndarray:
        """Scores [n, K], in the order of `classes`."""
        x, dim, shape = np.asarray(x, np.float32), self._moments.shape[1], self._split.shape
        sizes = [size for size in x.shape[1:] if size > 1]
        is_as_trained = not shape or len(sizes) == 1 or sizes == [size for size in shape if size > 1]
        if x.ndim < 2 or np.prod(sizes) != dim or not is_as_trained:
            raise ComplabelError(
                f"expected rows of the shape {list(shape or [dim])}, not {list(x.shape[1:])}"
            )
        if not np.isfinite(x).all():
            raise ComplabelError("the rows have a gap, or a number that is not finite")
        rows, (centre, scale) = np.arange(len(x))[None], self._moments[:, None]
        split = Split(x.reshape(-1, dim), rows, rows, rows, centre, scale)
        return self._scorer(split.for_training(self._split, 0, rows))


def load_network(path: str | PathLike[str], trust_packages: bool = False) -> KeptNetwork:
    """Open a trial's file that `keep: [weights]` wrote. It holds no pickle.

    A network of your own, or a method with its own `predict`, is imported from the working folder.
    A file that names code in an installed package is refused, unless you `trust_packages`.
    """
    arrays = read_arrays(Path(path))
    if not {"network/about", "classes"} <= arrays.keys():
        raise ComplabelError(
            f"{path} holds no network. Give a file that keep: [weights] wrote to results/details/; "
            "if complabel 0.1 trained it, delete its .details.npz files in results/runs/ and run it again"
        )
    about, moments = json.loads(arrays["network/about"].item()), arrays["network/moments"]
    if about["format"] > FORMAT:
        raise ComplabelError(f"{path} has format {about['format']}, and needs a newer complabel")
    spec, n_classes = JobSpec.from_json(about["spec"]), len(arrays["classes"])
    predicts = bool(under("weights/model", arrays))
    for name in (spec.recipe.model.factory or "", spec.recipe.risk if predicts else ""):
        if ":" in name and is_library(user_files([name])[0]) and not trust_packages:
            raise ComplabelError(f"{path} would call {name}; if you trust it, pass trust_packages=True")

    rows, pixels = np.arange(n_classes), Pixels(spec.split.shape, moments, *about["ends"] or (0, 1))
    x, streams = np.zeros((n_classes, moments.shape[1]), np.float32), partial(stream, "kept network")
    posed = spec.recipe, x, rows, rows < 0, n_classes, streams, rows, rows[:0]
    problem = problem_from_rows(*posed, pixels=pixels if pixels.shape else None)
    scorer = _untrained(spec, problem, arrays, about["rows"] if predicts else 0)
    _restore(scorer, under("weights", arrays))
    expected = arrays["network/probe"]
    if not np.allclose(scorer(_probe(problem)), expected, 0, 0.01 * np.abs(expected).max()):
        raise ComplabelError(
            f"{path} does not score as it did in training. Its code has changed, or `predict` uses something "
            "other than the modules, tensors and numbers among the method's attributes"
        )
    return KeptNetwork(arrays["classes"], scorer.module, scorer, spec.split, moments)


def _untrained(spec: JobSpec, problem: Problem, arrays: dict[str, np.ndarray], n_rows: int) -> Any:
    """Build the model and, if it predicts, the method. That gets `n_rows` made-up rows, for its sizes."""
    import torch

    from complabel.methods.adapters import LoadedMethod
    from complabel.methods.interface import TrainingSet, masks
    from complabel.training.feed import Inputs
    from complabel.training.modules import ModuleScorer, context_of, starting_module
    from complabel.user_code import seeded

    recipe, context, inputs = spec.recipe, context_of(problem), Inputs(spec.recipe, problem, "cpu")
    if "network/transition" in arrays:
        context = type(context)(*(torch.tensor(arrays[f"network/{each.name}"]) for each in fields(context)))
    decode = LoadedMethod.of(recipe).decode if recipe.method.decoder else None
    with seeded(0):  # or it would move the caller's generators
        module = starting_module(recipe, problem, recipe.weight_decays[0], inputs.shape).eval()
        scorer = ModuleScorer(module, inputs, problem.n_classes, context, "the model", None, decode)
        scorer(problem.train.x)  # which gives lazy layers their sizes
        if not n_rows:
            return scorer
        ruled_out = masks(torch.arange(n_rows) % problem.n_classes, problem.n_classes)
        x = np.zeros((n_rows, inputs.dim), np.float32)
        training = TrainingSet(x, ruled_out, context, problem.streams("method"), module)
        return replace(scorer, predict=LoadedMethod.of(recipe).objective(training).predict)


def _restore(scorer: Any, weights: dict[str, np.ndarray]) -> None:
    import torch

    from complabel.training.run import modules_of

    tensors, method = _tensors(scorer), getattr(scorer.predict, "__self__", None)
    for name, array in weights.items():
        attribute = name.removeprefix("method/")
        is_attribute = attribute != name and "/" not in attribute
        if is_attribute and isinstance(getattr(method, attribute, None), int | float):
            setattr(method, attribute, array.item())
        elif name in tensors and tensors[name].shape == array.shape:
            tensors[name].detach().copy_(torch.as_tensor(array))
        elif is_attribute:  # it was made, or it grew, during the training
            setattr(method, attribute, torch.as_tensor(array))
    for module in modules_of(method):
        module.eval()
