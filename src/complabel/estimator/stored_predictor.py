"""A predictor as a model file holds it: entries of the header, and plain arrays."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from complabel.estimator.neighbours import Neighbours
from complabel.estimator.predictor import Mix, Predictor
from complabel.estimator.robust_scaling import Scaling
from complabel.estimator.stored_checks import floats, require
from complabel.estimator.trees import Trees
from complabel.training.networks import Decoder, Network
from complabel.training.recipe import Architecture

_SPARSE_PARTS = ("data", "indices", "indptr")
_NAMES = {Trees: "trees", Neighbours: "neighbours", Network: "student"}


def pack(predictor: Predictor) -> tuple[dict[str, Any], dict[str, Any]]:
    network, decoder, mix = predictor.network, predictor.decoder, predictor.mix
    header: dict[str, Any] = {
        "hidden": network and network.architecture.hidden,
        "per_class": network and network.architecture.per_class,
        "factors": mix and {"network": mix.network_factor},
        "decoder": decoder and {"transition": decoder.transition.tolist(), "forward": decoder.forward},
    }
    arrays = _parameters(network, "parameter") if network else {}
    for factor, learner in mix.others if mix else ():
        header["factors"][_NAMES[type(learner)]] = factor
        arrays |= _arrays(learner)
    return header, arrays | vars(predictor.scaling)


def unpack(header: dict[str, Any], archive: Any, width: int, n_classes: int) -> Predictor:
    factors = header.get("factors")
    mix = _mix(factors, archive, width, n_classes) if factors else None
    network = None
    if not mix or header["hidden"] is not None:
        architecture = Architecture(int(header["hidden"]), bool(header["per_class"]))
        network = _network(architecture, archive, "parameter", width, n_classes)
    centre, scale = floats(archive["centre"], (width,)), floats(archive["scale"], (width,))
    is_first = header["format"] == 1
    limit = np.full(width, np.inf, np.float32) if is_first else archive["limit"]
    require(bool((scale > 0).all() and limit.shape == (width,) and (limit > 0).all()))
    decoder = None
    if not is_first and (saved := header["decoder"]):
        decoder = Decoder(floats(np.array(saved["transition"]), (n_classes,) * 2), bool(saved["forward"]))
    return Predictor(Scaling(centre, scale, limit), network, decoder, mix)


def _parameters(network: Network, prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}{at}": array for at, array in enumerate(network.parameters)}


def _network(architecture: Architecture, archive: Any, prefix: str, width: int, n_classes: int) -> Network:
    units = architecture.first_units(n_classes)
    shapes = [(units, width), (units,)]
    if architecture.hidden:
        shapes += [(n_classes, architecture.hidden), (n_classes,)]
    return Network(
        architecture, tuple(floats(archive[f"{prefix}{at}"], each) for at, each in enumerate(shapes))
    )


def _arrays(learner: Trees | Neighbours | Network) -> dict[str, np.ndarray]:
    if isinstance(learner, Network):
        return _parameters(learner, "student")
    if isinstance(learner, Trees):
        return {"trees": np.frombuffer(learner.text.encode(), np.uint8)}
    rows: Any = learner.rows
    parts = (
        {f"row_{name}": getattr(rows, name) for name in _SPARSE_PARTS} if issparse(rows) else {"rows": rows}
    )
    return parts | {"row_scores": learner.scores}


def _mix(factors: dict[str, float], archive: Any, width: int, n_classes: int) -> Mix:
    require(bool(np.isfinite(list(factors.values())).all()))
    others: list[tuple[float, Trees | Neighbours | Network]] = []
    if "trees" in factors:
        trees = Trees(archive["trees"].tobytes().decode())
        require((trees.booster.num_feature(), trees.booster.num_model_per_iteration()) == (width, n_classes))
        others.append((factors["trees"], trees))
    if "student" in factors:
        architecture = Architecture(len(archive["student0"]))
        others.append((factors["student"], _network(architecture, archive, "student", width, n_classes)))
    if "neighbours" in factors:
        scores = archive["row_scores"]
        if "rows" in archive:
            rows = floats(archive["rows"], (len(scores), width))
        else:
            rows = csr_array(tuple(archive[f"row_{name}"] for name in _SPARSE_PARTS), (len(scores), width))
            rows.check_format()
        others.append((factors["neighbours"], Neighbours(rows, floats(scores, (len(scores), n_classes)))))
    return Mix(factors["network"], tuple(others))
