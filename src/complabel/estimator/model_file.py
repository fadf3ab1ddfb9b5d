"""Saved models: a NumPy .npz archive of plain arrays, one of which holds a JSON header."""

import io
import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from complabel.data.tabular.classes import Classes
from complabel.errors import ComplabelError
from complabel.estimator.encoding import Feature
from complabel.estimator.predictor import Predictor
from complabel.estimator.robust_scaling import Scaling
from complabel.estimator.saved_model import SavedModel
from complabel.training.networks import Decoder, Network
from complabel.training.recipe import Architecture
from complabel.util.files import atomic_writer

FORMAT = 2  # it adds the limits, the decoder, lists of numbers, and categories that differ only in case


def save_model(model: SavedModel, path: str | PathLike[str]) -> None:
    """Write a file that `load_model` and the commands can read."""
    with atomic_writer(Path(path)) as file:
        file.write(as_bytes(model))


def as_bytes(model: SavedModel) -> bytes:
    scaling, network, decoder = model.predictor.scaling, model.predictor.network, model.predictor.decoder
    header = {
        "format": FORMAT,
        "classes": model.classes.names,
        "features": [asdict(feature) for feature in model.features],
        "hidden": network.architecture.hidden,
        "per_class": network.architecture.per_class,
        "decoder": decoder and {"transition": decoder.transition.tolist(), "forward": decoder.forward},
        "chance_match": model.chance_match,
        "about": model.about,
    }
    arrays: dict[str, Any] = {f"parameter{at}": array for at, array in enumerate(network.parameters)}
    arrays |= vars(scaling) | {"trained_on": model.trained_on}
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
                _require(version in (1, 2) and archive.zip.testzip() is None)
                return _model(header, archive)
    except Exception as error:  # zipfile, zlib, NumPy and json each have their own, and the cure is the same
        raise ComplabelError(
            f"{path} is damaged, or is not a model file; `complabel fit` writes a new one"
        ) from error
    raise ComplabelError(
        f"{path} is a model of the newer format {version}, and this version reads formats up to {FORMAT}; "
        "upgrade complabel"
    )


def _model(header: dict[str, Any], archive: Any) -> SavedModel:
    classes, features = Classes(header["classes"]), list(map(_feature, header["features"]))
    architecture = Architecture(int(header["hidden"]), bool(header["per_class"]))
    width, units = sum(feature.width for feature in features), architecture.first_units(len(classes))
    shapes = [(units, width), (units,)]
    if architecture.hidden:
        shapes += [(len(classes), architecture.hidden), (len(classes),)]
    parameters = tuple(_floats(archive[f"parameter{at}"], shape) for at, shape in enumerate(shapes))
    centre, scale = _floats(archive["centre"], (width,)), _floats(archive["scale"], (width,))
    trained_on = archive["trained_on"]
    _require(width > 0 and bool((scale > 0).all()) and trained_on.dtype.kind == "u")
    is_first = header["format"] == 1
    limit = np.full(width, np.inf, np.float32) if is_first else _floats(archive["limit"], (width,))
    _require(bool((limit > 0).all()))
    decoder = None
    if not is_first and (saved := header["decoder"]):
        decoder = Decoder(_floats(np.array(saved["transition"]), (len(classes),) * 2), bool(saved["forward"]))
    predictor = Predictor(Scaling(centre, scale, limit), Network(architecture, parameters), decoder)
    chance, about = float(header["chance_match"]), dict(header["about"])
    return SavedModel(classes, features, predictor, trained_on, chance, about)


def _feature(saved: dict[str, Any]) -> Feature:
    name, fill, categories = saved["name"], saved["fill"], saved["categories"]
    fill = tuple(map(float, fill)) if isinstance(fill, list) else float(fill)
    _require(
        all(isinstance(text, str) for text in (name, *(categories or ()))) and bool(np.isfinite(fill).all())
    )
    return Feature(name, fill, None if categories is None else tuple(categories))


def _floats(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    _require(array.dtype.kind == "f" and array.shape == shape and bool(np.isfinite(array).all()))
    return array


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the parts of the model do not fit together")
