"""Writes and reads the file of a fetched data set: an uncompressed .npz that carries its own digest."""

import json
from pathlib import Path

import numpy as np

from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError
from complabel.util.arrays import write_arrays


def write(path: Path, dataset: Dataset) -> None:
    about = {"class_names": dataset.class_names, "n_train": dataset.n_train, "sha256": dataset.sha256()}
    arrays = {"features": dataset.features, "labels": dataset.labels, "about": json.dumps(about)}
    optional = {"ruled_out": dataset.ruled_out, "items": dataset.items}
    write_arrays(path, arrays | {name: array for name, array in optional.items() if array is not None})


def read(path: Path) -> Dataset:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            about = json.loads(arrays["about"].item())
            names = tuple(about["class_names"])
            optional = arrays.get("ruled_out"), arrays.get("items")
            dataset = Dataset(arrays["features"], arrays["labels"], names, about["n_train"], *optional)
        found, recorded = dataset.sha256(), about["sha256"]
    except FileNotFoundError as error:
        raise ComplabelError(f"{path} is missing") from error
    except PermissionError as error:
        raise ComplabelError(f"{path} cannot be read ({error.strerror})") from error
    except Exception as error:  # zipfile, NumPy and json each fail in several ways on damaged bytes
        raise ComplabelError(f"{path} is truncated or damaged") from error
    if found != recorded:
        raise ComplabelError(f"{path} is damaged: its rows do not match its checksum")
    return dataset
