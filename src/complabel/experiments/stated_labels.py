"""From what the configuration states about labels, matrices and priors to checked parts of a spec.

`classes` is empty where only a download can tell them. Drawing the labels then makes these checks.
"""

from collections.abc import Sequence
from pathlib import Path

from complabel.config.schema import CountRange, LabelModelConfig, MethodConfig
from complabel.data.catalogue import Facts
from complabel.errors import ComplabelError
from complabel.labels.model import UNIFORM, LabelModel
from complabel.methods.registry import check_labels, spec_of
from complabel.util.digests import user_code_digest

Matrix = tuple[tuple[float, ...], ...]


def label_model_of(
    stated: LabelModelConfig | None, classes: Sequence[str], title: str, facts: Facts | None
) -> LabelModel:
    if stated is None or stated == LabelModelConfig():  # the paper's labels need no NumPy to plan
        return UNIFORM
    per_row = stated.per_row
    low, high = (per_row.low, per_row.high) if isinstance(per_row, CountRange) else (per_row, per_row)
    model = LabelModel(
        stated.bias,
        stated.noise,
        None if stated.matrix is None else _matrix(stated.matrix, classes),
        low if low == high else (low, high),
        stated.partial_rate,
        stated.draw or "",
        tuple(sorted(stated.options.items())),
        user_code_digest([stated.draw] if stated.draw else []),
    )
    if facts and facts.given and (model.bias != "uniform" or model.gives_masks):
        raise ComplabelError(
            f"{title} brings its labels, so none are drawn; state only their matrix or noise"
        )
    if n_classes := len(classes or model.matrix or ()):
        model.transition(n_classes)
    return model


def assumed_matrix(
    method: MethodConfig, labels: LabelModel, several: bool, classes: Sequence[str]
) -> Matrix | str | None:
    """Return what a method is given in place of the true matrix, having checked that it can use that."""
    spec = spec_of(method.risk, method.takes_masks)
    if method.matrix == "uniform":
        return "uniform"
    if method.matrix != "true":
        matrix = _matrix(method.matrix, classes)
        check_labels(spec, several, LabelModel(matrix=matrix).transition(len(classes or matrix)))
        return matrix
    if several and labels.bias != "uniform":
        most = max(labels.per_row) if isinstance(labels.per_row, tuple) else labels.per_row
        check_labels(spec, several, labels.transition(len(classes) or most + 2))
    check_labels(spec, several, labels.matrix)
    return None


def priors_of(priors: list[float] | None, classes: Sequence[str]) -> tuple[float, ...] | None:
    if priors is None:
        return None
    from complabel.labels.transitions import check_priors

    return tuple(map(float, check_priors(priors, len(_known(classes)))))


def _matrix(stated: str | list[list[float]], classes: Sequence[str]) -> Matrix:
    """Return the rows of a matrix that is written out, or named by its file."""
    if not isinstance(stated, str):
        return tuple(map(tuple, stated))
    from complabel.data.tabular.classes import Classes
    from complabel.data.tabular.transition import read_transition

    return tuple(map(tuple, read_transition(Path(stated).expanduser(), Classes(_known(classes))).tolist()))


def _known(classes: Sequence[str]) -> Sequence[str]:
    if not classes:
        raise ComplabelError("list the setting's classes, which are not known before its data is downloaded")
    return classes
