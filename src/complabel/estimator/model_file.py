"""Saved models: a NumPy .npz archive of plain arrays, one of which holds a JSON header."""

import io
import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from complabel.data.tabular.classes import Classes
from complabel.errors import ComplabelError
from complabel.estimator import stored_features, stored_predictor
from complabel.estimator.overlap import TrainingRows
from complabel.estimator.saved_model import SavedModel
from complabel.estimator.stored_checks import require
from complabel.estimator.trees import MissingLibrary
from complabel.util.files import atomic_writer

# Format 2 added the limits, the decoder and lists of numbers; 3 the other learners, words and times.
# Format 4 keeps hashes in place of the training rows' text.
FORMAT = 4


def save_model(model: SavedModel, path: str | PathLike[str]) -> None:
    """Write a file that `load_model` and the commands can read."""
    with atomic_writer(Path(path)) as file:
        file.write(as_bytes(model))


def as_bytes(model: SavedModel) -> bytes:
    described, arrays = stored_predictor.pack(model.predictor)
    header = {
        "format": FORMAT,
        "classes": model.classes.names,
        "features": [stored_features.pack(feature) for feature in model.features],
        **described,
        "chance_match": model.trained_on.chance,
        "answer_columns": list(model.answer_columns),
        "about": model.about,
    }
    arrays |= {"trained_on": model.trained_on.hashes, "trained_on_ids": model.trained_on.with_ids}
    archive = io.BytesIO()
    np.savez(archive, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return archive.getvalue()


def load_model(path: str | PathLike[str]) -> SavedModel:
    """Read a file that `complabel fit` or `save_model` wrote."""
    try:
        file = io.BytesIO(Path(path).read_bytes())
    except OSError as error:
        raise ComplabelError(f"cannot read the model {path}: {error.strerror}") from error
    try:
        with file, np.load(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            version = header["format"]
            if not version > FORMAT:
                require(version in range(1, FORMAT + 1) and archive.zip.testzip() is None)
                return _model(header, archive)
    except MissingLibrary:
        raise
    except Exception as error:  # zipfile, zlib, NumPy and json each have their own, and the cure is the same
        raise ComplabelError(
            f"{path} is damaged, or is not a model file; `complabel fit` writes a new one"
        ) from error
    raise ComplabelError(
        f"{path} is a model of the newer format {version}, and this version reads formats up to {FORMAT}; "
        "upgrade complabel"
    )


def _model(header: dict[str, Any], archive: Any) -> SavedModel:
    classes, features = Classes(header["classes"]), list(map(stored_features.unpack, header["features"]))
    width, hashes = sum(feature.width for feature in features), archive["trained_on"]
    with_ids, answer_columns = archive.get("trained_on_ids", hashes[:0]), header.get("answer_columns", [])
    require(width > 0 and hashes.dtype.kind == with_ids.dtype.kind == "u")
    require(set(answer_columns) < {feature.name for feature in features})
    predictor = stored_predictor.unpack(header, archive, width, len(classes))
    trained_on = TrainingRows(hashes, float(header["chance_match"]), with_ids)
    return SavedModel(classes, features, predictor, trained_on, tuple(answer_columns), dict(header["about"]))
