"""Everything that a job's numbers depend on, and nothing that is only displayed."""

from dataclasses import dataclass
from typing import Any, Literal

from complabel.errors import ComplabelError
from complabel.recipe import Architecture, Recipe


@dataclass(frozen=True)
class SplitSpec:
    seed: int
    dataset: str
    data: str  # the identity of its content
    classes: tuple[str, ...] | None  # None is all of them
    train: int  # rows a class, with the validation rows
    test: int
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
class CellSpec:
    split: SplitSpec
    ordinary: int  # training rows a class that keep their true label
    recipe: Recipe
    validation_fraction: float
    initialiser: Literal["normal", "uniform"]
    engine: Literal["fused", "torch"]
    device: str
    model_code: str | None  # the digest of a user's module

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "CellSpec":
        recipe = {**_with_tuples(stored["recipe"]), "model": Architecture(**stored["recipe"]["model"])}
        return cls(**{**stored, "split": SplitSpec.from_json(stored["split"]), "recipe": Recipe(**recipe)})


def check_rows(spec: SplitSpec, train_counts: dict[str, int], test_counts: dict[str, int] | None) -> None:
    """Refuse a split that the data set cannot give. The message starts with the faulty key."""
    for name in spec.classes or train_counts:
        if name not in train_counts:
            raise ComplabelError(
                f"classes: {spec.dataset} has no class {name!r}; valid: {', '.join(train_counts)}"
            )
    pools = [("train", spec.train + spec.test, train_counts, "rows for training and test together")]
    if test_counts is not None:
        pools = [
            ("train", spec.train, train_counts, "training rows"),
            ("test", spec.test, test_counts, "test rows"),
        ]
    for key, wanted, counts, kind in pools:
        available, name = min((counts.get(name, 0), name) for name in spec.classes or train_counts)
        if wanted > available:
            raise ComplabelError(
                f"{key}: class {name} of {spec.dataset} has {available} {kind}, not {wanted}; "
                f"valid: up to {available}"
            )


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()}
