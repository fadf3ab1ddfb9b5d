"""From what the configuration states about labels, matrices and priors to checked parts of a spec.

`classes` is empty where only a download can tell them. Drawing the labels then makes these checks.
"""

from collections.abc import Sequence
from pathlib import Path

from complabel.config.schema import CountRange, LabelModelConfig, MethodConfig, Setting
from complabel.data.catalogue import Facts
from complabel.errors import ComplabelError
from complabel.keys import Reads, user_code_digest, user_files
from complabel.labels.model import UNIFORM, LabelModel
from complabel.methods.registry import check_labels, spec_of

Matrix = tuple[tuple[float, ...], ...]


def label_model_of(
    stated: LabelModelConfig | None, classes: Sequence[str], title: str, facts: Facts | None, reads: Reads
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
        user_code_digest([stated.draw] if stated.draw else [], reads),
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


def score_for(labels: LabelModel, facts: Facts | None) -> str:
    """Choose the validation score that suits the labels. The paper's is for one uniform label a row."""
    if labels.is_skewed:
        return "scel"
    return "covering" if labels.gives_masks or (facts and facts.given) else "zero-one"


def priors_of(setting: Setting, method: MethodConfig, classes: Sequence[str]) -> tuple[float, ...] | None:
    """Return the stated priors or else, for a method that reads them, the shares of a long tail."""
    if setting.priors is not None:
        from complabel.labels.transitions import check_priors

        return tuple(map(float, check_priors(setting.priors, len(_known(classes)))))
    if isinstance(counts := setting.train, list) and len(set(counts)) > 1 and _reads_priors(method):
        return tuple(count / sum(counts) for count in counts)
    return None


def _reads_priors(method: MethodConfig) -> bool:
    if ":" in method.risk:
        return any(b"priors" in path.read_bytes() for path in user_files([method.risk]))
    return spec_of(method.risk).uses_priors


def _matrix(stated: str | list[list[float]], classes: Sequence[str]) -> Matrix:
    """Return the rows of a matrix that is written out, or named by its file."""
    if not isinstance(stated, str):
        return tuple(map(tuple, stated))
    from complabel.tables.classes import Classes
    from complabel.tables.transition import read_transition

    return tuple(map(tuple, read_transition(Path(stated).expanduser(), Classes(_known(classes))).tolist()))


def _known(classes: Sequence[str]) -> Sequence[str]:
    if not classes:
        raise ComplabelError("list the setting's classes, which are not known before its data is downloaded")
    return classes
