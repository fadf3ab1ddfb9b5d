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
    write_arrays(path, arrays if dataset.ruled_out is None else arrays | {"ruled_out": dataset.ruled_out})


def read(path: Path) -> Dataset:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            about = json.loads(arrays["about"].item())
            names = tuple(about["class_names"])
            dataset = Dataset(
                arrays["features"], arrays["labels"], names, about["n_train"], arrays.get("ruled_out")
            )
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
