"""A fitted model with all that it needs to read a table. It runs on NumPy alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from complabel.data.tabular.classes import Classes
from complabel.data.tabular.columns import ColumnReader, FeatureColumn
from complabel.data.tabular.delimited import TabularFile
from complabel.errors import ComplabelError
from complabel.estimator import encoding, overlap
from complabel.estimator.encoding import Feature
from complabel.estimator.predictor import Predictor

_BLOCK_VALUES = 4_000_000  # in the widest layer


@dataclass(frozen=True)
class SavedModel:
    classes: Classes
    features: Sequence[Feature]
    predictor: Predictor
    trained_on: np.ndarray  # the fingerprints of the training rows
    chance_match: float  # the share of held-out rows that have one of those fingerprints
    about: dict[str, Any]  # the options and the estimate of the fit, for the record

    def indices(self, table: TabularFile) -> list[int]:
        """Where the table has each feature."""
        names: dict[int, str] = {}
        for feature in self.features:
            first = names.setdefault(table.index(feature.name), feature.name)
            if first != feature.name:
                raise ComplabelError(f"expected the columns {first!r} and {feature.name!r}, found only one")
        return list(names)

    def reader(self, table: TabularFile) -> ColumnReader:
        indices = self.indices(table)
        known = {index: feature.content for index, feature in zip(indices, self.features, strict=True)}
        return ColumnReader(table, indices, known)

    def scores(
        self, columns: Sequence[FeatureColumn], rows: np.ndarray, numbers: Sequence[int]
    ) -> np.ndarray:
        """The class scores of `rows`. `numbers` are the rows' numbers in the file."""
        parts = []
        for part, x in self._encoded(columns, rows):
            with np.errstate(over="ignore", invalid="ignore"):
                parts.append(self.predictor(x))
            if not np.isfinite(parts[-1]).all():  # only in format 1, which clips nothing
                at = int(np.isfinite(parts[-1]).all(axis=1).argmin())
                names = [feature.name for feature in self.features for _ in range(feature.width)]
                name = names[np.abs(self.predictor.scaling(x)[at]).argmax()]
                raise ComplabelError(f"row {numbers[part[at]]}, column {name!r}: the value is too large")
        return np.concatenate(parts)

    def matching(self, columns: Sequence[FeatureColumn], rows: np.ndarray) -> np.ndarray:
        """Whether each of `rows` has the features of a training row."""
        prints = [overlap.fingerprints(x) for _, x in self._encoded(columns, rows)]
        found, known = np.concatenate(prints), np.sort(self.trained_on)
        return known.searchsorted(found, "right") > known.searchsorted(found)  # np.isin is far slower

    def _encoded(
        self, columns: Sequence[FeatureColumn], rows: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        size = max(1, _BLOCK_VALUES // max(len(self.classes), *self.predictor.network.parameters[0].shape))
        for start in range(0, len(rows), size):
            part = rows[start : start + size]
            yield part, encoding.encode(self.features, columns, part)
