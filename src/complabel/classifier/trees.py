"""Boosted trees by LightGBM, with the labels' likelihood as their objective."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from complabel.classifier.likelihood import Evidence
from complabel.errors import ComplabelError

ROUNDS = 60
_COLUMN_SHARE, _MOST_COLUMNS = 0.7, 32  # that a tree may split on
_LEAF_ROWS, _LEAST_CURVATURE = 30, 0.01
_SETTINGS = {
    "learning_rate": 0.2,
    "num_leaves": 8,
    "lambda_l2": 1.0,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,  # or it would choose by timing both ways
    "verbosity": -1,
}
# On a Mac, torch and LightGBM each load an OpenMP library, and threads of the second crash the process.
_ONE_THREAD = {"num_threads": 1}


class MissingLibrary(ComplabelError):
    """LightGBM cannot be imported on this machine."""


@dataclass(frozen=True)
class Trees:
    text: str  # LightGBM's own format

    def __call__(self, x: Any) -> np.ndarray:
        return self.booster.predict(_as_input(x), raw_score=True, **_ONE_THREAD)

    @cached_property
    def booster(self) -> Any:
        lightgbm = library()
        with threadpool_limits(1, "openmp"):  # reading a model heeds no setting of LightGBM's
            return lightgbm.Booster(model_str=self.text)

    def __getstate__(self) -> dict[str, str]:
        return {"text": self.text}


def library() -> ModuleType:
    if sys.platform == "darwin":
        import torch  # noqa: F401  (first, or a later fit would have it take up LightGBM's OpenMP library)
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        raise MissingLibrary(
            f"LightGBM does not load ({str(error).splitlines()[0]}); it needs OpenMP, which "
            "`brew install libomp` or `apt install libgomp1` provides"
        ) from error
    return lightgbm


def train_trees(x: Any, evidence: Evidence, seed: int) -> Trees:
    lightgbm, (n_rows, n_classes) = library(), evidence.chances.shape
    # A weak label curves the loss less than a true one, and so allows a longer step.
    firmness = (evidence.weights * evidence.strengths)[:, None]

    def objective(raw: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        scores = raw.astype(np.float32)
        beliefs = softmax(scores, axis=1)
        return evidence.loss(scores)[1], firmness * np.maximum(beliefs * (1 - beliefs), _LEAST_CURVATURE)

    settings = _SETTINGS | _ONE_THREAD | {"objective": objective, "num_class": n_classes}
    settings |= {"seed": seed % 2**31, "feature_fraction": _column_share(x)}
    settings |= {"min_data_in_leaf": min(_LEAF_ROWS, 1 + n_rows // 10)}
    rows = lightgbm.Dataset(
        _as_input(x), np.arange(n_rows) % n_classes, params=settings | {"objective": "none"}
    ).construct()
    if not any(rows.feature_num_bin(column) for column in range(x.shape[1])):
        # With nothing to split on, LightGBM refuses an objective of ours. Its own gives even scores here.
        settings["objective"] = "multiclass"
    text = lightgbm.train(settings, rows, ROUNDS).model_to_string()
    # That line lists each column's lowest and highest value, which predicting does without.
    return Trees(re.sub("(?m)^feature_infos=.*", "feature_infos=" + " ".join(["none"] * x.shape[1]), text))


def work(x: Any, n_classes: int) -> float:
    """Roughly the seconds of one fit. It is counted and not timed, so that a seed gives one model."""
    values = x.nnz if issparse(x) else x.size
    return 2e-7 * n_classes * (_column_share(x) * values + 20 * x.shape[0])


def _column_share(x: Any) -> float:
    """Sparse columns cost little each, and the few filled ones among them must not be passed over."""
    return _COLUMN_SHARE if issparse(x) else min(_COLUMN_SHARE, _MOST_COLUMNS / x.shape[1])


def _as_input(x: Any) -> Any:
    return csr_matrix(x) if issparse(x) else x  # LightGBM does not know SciPy's sparse arrays
