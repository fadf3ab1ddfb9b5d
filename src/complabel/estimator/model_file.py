"""Saved models: a NumPy .npz archive of plain arrays, one of which holds a JSON header."""

import io
import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from complabel.data.tabular.classes import Classes
from complabel.errors import ComplabelError
from complabel.estimator.encoding import Feature
from complabel.estimator.neighbours import Neighbours
from complabel.estimator.predictor import Mix, Predictor
from complabel.estimator.robust_scaling import Scaling
from complabel.estimator.saved_model import SavedModel
from complabel.estimator.trees import MissingLibrary, Trees
from complabel.estimator.words import Words
from complabel.training.networks import Decoder, Network
from complabel.training.recipe import Architecture
from complabel.util.files import atomic_writer

# Format 2 added the limits, the decoder and lists of numbers; 3 adds the other learners, words and times.
FORMAT = 3
_SPARSE_PARTS = ("data", "indices", "indptr")


def save_model(model: SavedModel, path: str | PathLike[str]) -> None:
    """Write a file that `load_model` and the commands can read."""
    with atomic_writer(Path(path)) as file:
        file.write(as_bytes(model))


def as_bytes(model: SavedModel) -> bytes:
    scaling, network, decoder = model.predictor.scaling, model.predictor.network, model.predictor.decoder
    mix, arrays = model.predictor.mix, dict[str, Any]()
    header: dict[str, Any] = {
        "format": FORMAT,
        "classes": model.classes.names,
        "features": [asdict(feature) for feature in model.features],
        "hidden": network and network.architecture.hidden,
        "per_class": network and network.architecture.per_class,
        "factors": mix and {"network": mix.network_factor},
        "decoder": decoder and {"transition": decoder.transition.tolist(), "forward": decoder.forward},
        "chance_match": model.chance_match,
        "about": model.about,
    }
    for factor, learner in mix.others if mix else ():
        header["factors"]["trees" if isinstance(learner, Trees) else "neighbours"] = factor
        arrays |= _arrays(learner)
    arrays |= {f"parameter{at}": array for at, array in enumerate(network.parameters if network else ())}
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
                _require(version in (1, 2, 3) and archive.zip.testzip() is None)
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
    classes, features = Classes(header["classes"]), list(map(_feature, header["features"]))
    width, factors = sum(feature.width for feature in features), header.get("factors")
    mix = _mix(factors, archive, width, len(classes)) if factors else None
    has_network = not mix or header["hidden"] is not None
    network = _network(header, archive, width, len(classes)) if has_network else None
    centre, scale = _floats(archive["centre"], (width,)), _floats(archive["scale"], (width,))
    trained_on = archive["trained_on"]
    _require(width > 0 and bool((scale > 0).all()) and trained_on.dtype.kind == "u")
    is_first = header["format"] == 1
    limit = np.full(width, np.inf, np.float32) if is_first else _floats(archive["limit"], (width,))
    _require(bool((limit > 0).all()))
    decoder = None
    if not is_first and (saved := header["decoder"]):
        decoder = Decoder(_floats(np.array(saved["transition"]), (len(classes),) * 2), bool(saved["forward"]))
    predictor = Predictor(Scaling(centre, scale, limit), network, decoder, mix)
    chance, about = float(header["chance_match"]), dict(header["about"])
    return SavedModel(classes, features, predictor, trained_on, chance, about)


def _network(header: dict[str, Any], archive: Any, width: int, n_classes: int) -> Network:
    architecture = Architecture(int(header["hidden"]), bool(header["per_class"]))
    units = architecture.first_units(n_classes)
    shapes = [(units, width), (units,)]
    if architecture.hidden:
        shapes += [(n_classes, architecture.hidden), (n_classes,)]
    return Network(
        architecture, tuple(_floats(archive[f"parameter{at}"], each) for at, each in enumerate(shapes))
    )


def _arrays(learner: Trees | Neighbours) -> dict[str, np.ndarray]:
    if isinstance(learner, Trees):
        return {"trees": np.frombuffer(learner.text.encode(), np.uint8)}
    rows: Any = learner.rows
    parts = (
        {f"row_{name}": getattr(rows, name) for name in _SPARSE_PARTS} if issparse(rows) else {"rows": rows}
    )
    return parts | {"row_scores": learner.scores}


def _mix(factors: dict[str, float], archive: Any, width: int, n_classes: int) -> Mix:
    _require(bool(np.isfinite(list(factors.values())).all()))
    others: list[tuple[float, Trees | Neighbours]] = []
    if "trees" in factors:
        trees = Trees(archive["trees"].tobytes().decode())
        _require((trees.booster.num_feature(), trees.booster.num_model_per_iteration()) == (width, n_classes))
        others.append((factors["trees"], trees))
    if "neighbours" in factors:
        scores = archive["row_scores"]
        if "rows" in archive:
            rows = _floats(archive["rows"], (len(scores), width))
        else:
            rows = csr_array(tuple(archive[f"row_{name}"] for name in _SPARSE_PARTS), (len(scores), width))
            rows.check_format()
        others.append((factors["neighbours"], Neighbours(rows, _floats(scores, (len(scores), n_classes)))))
    return Mix(factors["network"], tuple(others))


def _feature(saved: dict[str, Any]) -> Feature:
    name, fill, categories = saved["name"], saved["fill"], saved["categories"]
    fill = tuple(map(float, fill)) if isinstance(fill, list) else float(fill)
    layout, words = saved.get("layout"), saved.get("words")
    if words:
        words = Words(tuple(words["names"]), tuple(words["rarities"]))
        _floats(np.array(words.rarities), (len(set(words.names)),))
    texts = name, layout or "", *(categories or ()), *(words.names if words else ())
    _require(all(isinstance(text, str) for text in texts) and bool(np.isfinite(fill).all()))
    return Feature(name, fill, None if categories is None else tuple(categories), layout, words)


def _floats(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    _require(array.dtype.kind == "f" and array.shape == shape and bool(np.isfinite(array).all()))
    return array


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the parts of the model do not fit together")
