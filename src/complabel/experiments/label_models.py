"""A setting's label model, from the configuration, checked against its classes and each of its methods.

Uniform labels need no check. Anything else loads NumPy, and only when such an experiment is planned.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from complabel.errors import ComplabelError
from complabel.experiments import schema
from complabel.experiments.config import ConfigError
from complabel.experiments.specs import LabelModel
from complabel.methods.catalogue import TRAITS, require_several_labels
from complabel.training.recipe import Recipe


def resolve_label_model(
    path: str, stated: schema.LabelModelConfig | None, classes: Sequence[str]
) -> LabelModel:
    """`classes` is empty where only a download can tell. Drawing the labels then makes these checks."""
    if stated is None or stated == schema.LabelModelConfig():
        return LabelModel()
    from complabel.experiments.labelling import matrix_of

    with _under(path):
        model = LabelModel(stated.bias, stated.noise, _matrix(stated, classes), stated.per_row)
        if n_classes := len(classes or model.matrix or ()):
            matrix_of(model, n_classes, 0)
    return model


def resolve_priors(path: str, priors: list[float] | None, classes: Sequence[str]) -> tuple[float, ...] | None:
    if priors is None:
        return None
    from complabel.labels.transitions import check_priors

    with _under(path):
        return tuple(map(float, check_priors(priors, len(_known(classes)))))


def check_method(path: str, model: LabelModel, recipe: Recipe) -> None:
    """Refuse a method that cannot use these labels."""
    if model == LabelModel() or recipe.takes_masks:
        return
    from complabel.labels.transitions import check_transition, is_biased, require_invertible

    with _under(path):
        matrix = None if model.matrix is None else check_transition(model.matrix)
        if model.per_row > 1 and recipe.is_own:
            raise ComplabelError(f"{recipe.risk} takes one label a row; for masks, set takes_masks: true")
        if model.per_row > 1:
            require_several_labels(
                recipe.risk, model.bias != "uniform" if matrix is None else is_biased(matrix)
            )
        if matrix is not None and not recipe.is_own and TRAITS[recipe.risk].inverts_matrix:
            require_invertible(matrix, f"{recipe.risk} must invert it")


def describe(stated: schema.LabelModelConfig | None) -> list[str]:
    """How the labels differ from the paper's."""
    stated = stated or schema.LabelModelConfig()
    matrix = Path(stated.matrix).name if isinstance(stated.matrix, str) else "own matrix"
    clauses = {
        f"{stated.bias} bias": stated.bias != "uniform",
        matrix: stated.matrix is not None,
        f"{100 * stated.noise:g}% noise": stated.noise > 0,
        f"{stated.per_row} labels a row": stated.per_row > 1,
    }
    return [clause for clause, applies in clauses.items() if applies]


def _matrix(stated: schema.LabelModelConfig, classes: Sequence[str]) -> tuple[tuple[float, ...], ...] | None:
    if stated.matrix is None:
        return None
    if stated.noise or stated.bias != "uniform":
        raise ComplabelError("give a matrix, or a bias and noise, not both: the matrix holds those two")
    if not isinstance(stated.matrix, str):
        from complabel.labels.transitions import check_transition

        check_transition(stated.matrix)
        return tuple(map(tuple, stated.matrix))
    from complabel.data.tabular.classes import Classes
    from complabel.data.tabular.transition import read_transition

    read = read_transition(Path(stated.matrix).expanduser(), Classes(_known(classes)))
    return tuple(map(tuple, read.tolist()))


def _known(classes: Sequence[str]) -> Sequence[str]:
    if not classes:
        raise ComplabelError("list the setting's classes, which are not known before its data is downloaded")
    return classes


@contextmanager
def _under(path: str) -> Iterator[None]:
    try:
        yield
    except ComplabelError as error:
        raise ConfigError(path, str(error)) from error
