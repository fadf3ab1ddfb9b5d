"""Intermediate files: named arrays, with the checksums of the zip format."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from complabel.errors import ComplabelError
from complabel.util.files import atomic_writer


def save_arrays(path: str, arrays: dict[str, Any]) -> None:
    with atomic_writer(Path(path)) as file:
        np.savez(file, **arrays)


def load_arrays(path: str) -> dict[str, np.ndarray]:
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except (zipfile.BadZipFile, ValueError, EOFError) as error:
        Path(path).unlink()
        raise ComplabelError(
            f"{path} was damaged ({error}) and is now removed; run the same command again"
        ) from error
