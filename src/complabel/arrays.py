"""Large arrays: our .npz files, and going through rows a block at a time."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from complabel.errors import ComplabelError
from complabel.files import atomic_writer


def write_arrays(path: Path, arrays: Mapping[str, Any], compressed: bool = False) -> None:
    with atomic_writer(path) as file:
        (np.savez_compressed if compressed else np.savez)(file, **arrays)


def read_arrays(path: Path, prefix: str = "") -> dict[str, np.ndarray]:
    """Read the arrays whose names start with `prefix`."""
    try:
        with np.load(path) as file:
            return {name: file[name] for name in file.files if name.startswith(prefix)}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
        raise ComplabelError(f"{path} is damaged ({error}); delete it, and run the workflow again") from error


def under(folder: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Take the arrays that are named `folder`/..., by the rest of their names."""
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


BLOCK = 4096


def blocks(x: np.ndarray) -> Iterator[np.ndarray]:
    return (x[start : start + BLOCK] for start in range(0, x.shape[0], BLOCK))
