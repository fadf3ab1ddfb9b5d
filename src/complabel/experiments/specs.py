"""Everything that a job's numbers depend on, and nothing that is only displayed."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from complabel.errors import ComplabelError
from complabel.training.recipe import Architecture, Recipe
from complabel.util.digests import key_of


@dataclass(frozen=True)
class SplitSpec:
    seed: int
    dataset: str
    data: str  # the identity of its content
    classes: tuple[str, ...] | None  # None is all of them
    train: int | None  # rows a class, with the validation rows; None is all that there are
    test: int | None
    standardise: str
    trials: tuple[int, ...]
    code: str

    def stream_names(self, trial: int) -> tuple[object, ...]:
        """Method, model and experiment are left out, so that their results are paired."""
        return self.seed, self.dataset, self.classes, trial

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "SplitSpec":
        return cls(**_with_tuples(stored))


@dataclass(frozen=True)
class LabelModel:
    """config/README.md describes the fields."""

    bias: str = "uniform"
    noise: float = 0.0
    matrix: tuple[tuple[float, ...], ...] | None = None
    per_row: int = 1

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "LabelModel":
        return cls(**_with_tuples(stored))


@dataclass(frozen=True)
class JobSpec:
    split: SplitSpec
    ordinary: int  # training rows a class that keep their true label
    recipe: Recipe
    validation_fraction: float
    initialiser: Literal["normal", "uniform"]
    engine: Literal["fused", "torch"]
    device: str
    model_code: str | None  # the digest of a user's model, method and loss
    label_model: LabelModel = LabelModel()
    priors: tuple[float, ...] | None = None

    @property
    def key(self) -> str:
        return key_of([self.to_json(), 1])  # the 1 is in every released key

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "JobSpec":
        recipe = {**_with_tuples(stored["recipe"]), "model": Architecture(**stored["recipe"]["model"])}
        parts = {
            "split": SplitSpec.from_json(stored["split"]),
            "recipe": Recipe(**recipe),
            "label_model": LabelModel.from_json(stored.get("label_model", {})),
        }
        return cls(**{**_with_tuples(stored), **parts})


def check_rows(spec: SplitSpec, train_counts: dict[str, int], test_counts: dict[str, int] | None) -> None:
    """Refuse a split that the data set cannot give. The message starts with the faulty key."""
    for name in spec.classes or train_counts:
        if name not in train_counts:
            raise ComplabelError(
                f"classes: {spec.dataset} has no class {name!r}; valid: {', '.join(train_counts)}"
            )
    if test_counts is None and not spec.train and not spec.test:
        raise ComplabelError(
            f"test: {spec.dataset} has no official split, so train and test cannot both be all"
        )
    train, test = spec.train or 1, spec.test or 1
    pools = [("train", train + test, train_counts, "rows for training and test together")]
    if test_counts is not None:
        pools = [("train", train, train_counts, "training rows"), ("test", test, test_counts, "test rows")]
    for key, wanted, counts, kind in pools:
        available, name = min((counts.get(name, 0), name) for name in spec.classes or train_counts)
        if wanted > available:
            raise ComplabelError(
                f"{key}: class {name} of {spec.dataset} has {available} {kind}, not {wanted}; "
                f"valid: up to {available}"
            )


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {key: _frozen(value) for key, value in stored.items()}


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
