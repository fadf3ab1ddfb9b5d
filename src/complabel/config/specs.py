"""Everything that a job's numbers depend on, and nothing that is only displayed.

A spec's JSON is hashed into its record's name. So its names and types never change, and a field that is
added is left out of the JSON while it has its default.
"""

from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal

from annotated_types import Gt, Lt

from complabel.data.catalogue import Facts
from complabel.errors import KeyFault, listed
from complabel.keys import key_of
from complabel.labels.model import UNIFORM, LabelModel
from complabel.training.engines import ChosenEngine
from complabel.training.recipe import Architecture, Recipe, Shape

Edit = tuple[str, str]  # a file of complabel's that differs from its release, and the digest of its code


@dataclass(frozen=True)
class SplitSpec:
    seed: int
    dataset: str
    data: str  # the identity of its content
    classes: tuple[str, ...] | None  # None is all of them
    train: int | tuple[int, ...] | None  # rows a class, or of each, with the validation rows; None is all
    test: int | None
    standardise: Literal["features", "rows", "unit", "none", "file", "range"]
    trials: tuple[int, ...]
    code: str  # the version of the numerics
    test_share: float | None = None  # of all rows, whatever their class
    given: str = ""  # the data brings its labels: a "single" one or "several" a row
    sample: Literal["each-trial", "once", "first"] = "each-trial"
    label_draw: Literal["each-trial", "once"] = "each-trial"
    shape: Shape = ()  # of a row, where the job takes the rows as images

    @property
    def is_stratified(self) -> bool:
        return not (self.given or self.test_share)

    def train_by_class(self, n_classes: int) -> tuple[int | None, ...]:
        return self.train if isinstance(self.train, tuple) else (self.train,) * n_classes

    def stream_names(self, trial: int) -> tuple[object, ...]:
        """Method, model and experiment are left out, so that their results are paired."""
        return self.seed, self.dataset, self.classes, trial

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "SplitSpec":
        return cls(**_with_tuples(stored))


@dataclass(frozen=True)
class JobSpec:
    split: SplitSpec
    ordinary: int  # training rows a class that keep their true label
    recipe: Recipe
    validation_fraction: Annotated[float, Gt(0), Lt(1)]  # or 0, where nothing is selected
    initialiser: Literal["normal", "uniform"]
    engine: ChosenEngine
    device: str
    model_code: str | None  # the digest of a user's model, method and loss
    label_model: LabelModel = UNIFORM
    priors: tuple[float, ...] | None = None
    edits: tuple[Edit, ...] = ()
    assumed: Any = None  # the matrix that the method is given, if not the true one: "uniform", or its rows

    @property
    def given(self) -> bool:
        return bool(self.split.given)

    @property
    def edited_names(self) -> list[str]:
        return [file for file, _ in self.edits]

    @cached_property
    def key(self) -> str:
        return key_of([self.to_json(), 1])  # the 1 is in every released key

    def with_decays(self, decays: tuple[float, ...]) -> "JobSpec":
        return replace(self, recipe=replace(self.recipe, weight_decays=decays))

    def single_runs(self) -> list["JobSpec"]:
        """Split the job into one for each trial and weight decay."""
        of_trials = (replace(self, split=replace(self.split, trials=(trial,))) for trial in self.split.trials)
        return [each.with_decays((decay,)) for each in of_trials for decay in self.recipe.weight_decays]

    def flat(self) -> dict[str, Any]:
        """List the fields of all its parts, and the options of its method, model and draw, by name."""
        parts = self, self.split, self.label_model, self.recipe, self.recipe.model
        found = {field.name: getattr(part, field.name) for part in parts for field in fields(part)}
        options = dict([*self.recipe.model.options, *self.recipe.options, *found.pop("draw_options")])
        found["model_options"] = tuple(key for key, _ in found.pop("options"))
        options = {f"option {name}" if name in found else name: value for name, value in options.items()}
        return options | {name: value for name, value in found.items() if not is_dataclass(value)}

    def to_json(self) -> dict[str, Any]:
        return _to_json(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "JobSpec":
        model = Architecture(**_with_tuples(stored["recipe"]["model"]))
        recipe = {**_with_tuples(stored["recipe"]), "model": model}
        parts = {
            "split": SplitSpec.from_json(stored["split"]),
            "recipe": Recipe(**recipe),
            "label_model": label_model_from_json(stored.get("label_model", {})),
        }
        return cls(**{**_with_tuples(stored), **parts})


# The fields that the configuration sets under `training`, with their types.
_OF_METHOD_OR_MODEL = {
    "model",
    "weight_decays",
    "risk",
    "loss",
    "alpha",
    "takes_masks",
    "options",
    "anneal_over",
}
_OF_SPLIT_OR_JOB = {"standardise", "sample", "label_draw", "validation_fraction", "initialiser"}
TRAINING_KEYS = {
    **{field.name: field.type for field in fields(Recipe) if field.name not in _OF_METHOD_OR_MODEL},
    **{
        field.name: field.type
        for field in (*fields(SplitSpec), *fields(JobSpec))
        if field.name in _OF_SPLIT_OR_JOB
    },
}
# How many of its first fields each part had in the released keys. Those are always written.
_RELEASED_FIELDS = {JobSpec: 10, SplitSpec: 9, Recipe: 20, Architecture: 3, LabelModel: 4}


def label_model_from_json(stored: dict[str, Any]) -> LabelModel:
    return LabelModel(**_with_tuples(stored))


def check_rows(spec: SplitSpec, facts: Facts) -> None:
    """Refuse a split that the data set cannot give."""
    train_counts, test_counts = facts.train_counts, facts.test_counts
    for name in spec.classes or train_counts:
        if name not in train_counts:
            valid = ", ".join(train_counts)
            raise KeyFault("classes", f"{spec.dataset} has no class {name!r}; valid: {valid}")
    if not spec.is_stratified:
        return _check_unstratified(spec, facts)
    if test_counts is None and not spec.train and not spec.test:
        raise KeyFault("test", f"{spec.dataset} has no official split, so train and test cannot both be all")
    classes = spec.classes or tuple(train_counts)
    if isinstance(spec.train, tuple) and len(spec.train) != len(classes):
        problem = f"it has {len(spec.train)} counts for the {len(classes)} classes {listed(classes, most=20)}"
        raise KeyFault("train", problem)
    train, test = [count or 1 for count in spec.train_by_class(len(classes))], spec.test or 1
    pools = [("train", [each + test for each in train], train_counts, "rows for training and test together")]
    if test_counts is not None:
        pools = [
            ("train", train, train_counts, "training rows"),
            ("test", [test] * len(classes), test_counts, "test rows"),
        ]
    for key, needs, counts, kind in pools:
        spare, name = min(
            (counts.get(name, 0) - need, name) for name, need in zip(classes, needs, strict=True)
        )
        if spare < 0:
            available = counts.get(name, 0)
            cure = f"valid: up to {available}" if available else "add some, or list the others under classes"
            problem = f"class {name} of {spec.dataset} has {available} {kind}, not {available - spare}"
            raise KeyFault(key, f"{problem}; {cure}")


def _check_unstratified(spec: SplitSpec, facts: Facts) -> None:
    if spec.given and spec.classes:
        raise KeyFault("classes", f"{spec.dataset} brings labels that may name any class; leave this key out")
    if spec.train or spec.test:
        reason = "a split by share" if spec.test_share else f"{spec.dataset} brings its labels, so its split"
        more = "" if spec.test_share or facts.test_counts else ", and give a test_share"
        problem = f"{reason} ignores the classes; leave out train and test{more}"
        raise KeyFault("train" if spec.train else "test", problem)
    if not spec.test_share and facts.test_counts is None:
        raise KeyFault("test_share", f"{spec.dataset} has no official split, so this key is required")
    if spec.test_share and spec.given and facts.test_counts is not None:
        raise KeyFault("test_share", f"{spec.dataset} has test rows of its own; leave this key out")


def _to_json(part: Any) -> Any:
    if not is_dataclass(part):
        return part
    values = ((field, getattr(part, field.name)) for field in fields(part))
    return {
        field.name: _to_json(value)
        for position, (field, value) in enumerate(values)
        if position < _RELEASED_FIELDS[type(part)] or value != field.default
    }


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {key: _frozen(value) for key, value in stored.items()}


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
