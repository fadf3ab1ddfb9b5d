"""A MATLAB file in the layout of the partial-label literature: data, partial_target and target."""

from typing import BinaryIO

import numpy as np

from complabel.data.dataset import Dataset, compact
from complabel.errors import ComplabelError


def parse(file: BinaryIO) -> Dataset:
    from scipy import io, sparse

    try:
        arrays = io.loadmat(file)
        features, truth, candidates = (
            array.toarray() if sparse.issparse(array) else array
            for array in (arrays["data"], arrays["target"], arrays["partial_target"])
        )
    except Exception as error:  # SciPy fails in several ways on other bytes
        raise ComplabelError("the MATLAB file is truncated or damaged") from error
    names = tuple(str(number + 1) for number in range(len(candidates)))
    return Dataset(
        compact(features), truth.argmax(axis=0), names, None, np.ascontiguousarray(candidates.T == 0)
    )
