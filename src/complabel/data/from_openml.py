"""Data sets from OpenML, through its own client."""

import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import requests

from complabel.data import arff_file, catalogue, download, formats
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError

_REFUSAL = 412  # the status of OpenML's own errors, whose XML body the client explains


def address(dataset_id: int) -> str:
    return f"{catalogue.OPENML_SERVER}/data/{dataset_id}"


def obtain(dataset_id: int, target: str | None, sha256: str | None) -> Dataset:
    """Get a data set that the user has named by id."""
    url = address(dataset_id)
    subject = f"cannot get OpenML data set {dataset_id} from {url}"
    try:
        download.Contact([url]).require(url)
    except ComplabelError as error:
        raise ComplabelError(
            f"{subject}: {error}\n`--config mirror=` serves only the built-in data sets: without a network, "
            "save this one as CSV and use `source: csv`. `make demo` needs no download."
        ) from error
    try:
        dataset = read(dataset_id, target, None)
    except ComplabelError as error:
        raise ComplabelError(f"{subject}: {error}") from error
    if sha256 and (found := dataset.sha256()) != sha256.lower():
        raise ComplabelError(
            f"{subject}: the rows are not the pinned data (sha256 {found}, expected {sha256})"
        )
    return dataset


def read(dataset_id: int, target: str | None, n_train: int | None) -> Dataset:
    with _client() as openml:
        try:
            found = openml.datasets.get_dataset(dataset_id, download_data=True)
        except ComplabelError:
            raise
        except openml.exceptions.OpenMLHashException as error:
            raise ComplabelError("the ARFF file is truncated or damaged: its md5 is not OpenML's") from error
        except openml.exceptions.PyOpenMLError as error:
            raise ComplabelError(f"OpenML says: {error.message.removesuffix(' - None')}") from error
        except OSError as error:
            raise ComplabelError(f"cannot write to {tempfile.gettempdir()}: {error.strerror}") from error
        except Exception as error:  # the client lets KeyError and others through on an odd answer
            raise ComplabelError(f"the answer is not a data set's description ({error!r})") from error
        target = target or found.default_target_attribute
        ignored = [*(found.ignore_attribute or ()), found.row_id_attribute]
        # The client's get_data() holds every value as a Python object: gigabytes for MNIST.
        return arff_file.read(Path(found.data_file), target, ignored, n_train)


@contextmanager
def _client() -> Iterator[Any]:
    """The openml package, with our transport and an empty cache that is thrown away afterwards.

    The client never checks a cached file, so a cache that outlived one try could spoil the next.
    """
    with tempfile.TemporaryDirectory(prefix="complabel-openml-") as scratch:
        # The import itself creates folders in these places.
        folders = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR"), scratch)
        with patch.dict(os.environ, folders):
            import openml
        settings: dict[str, Any] = {
            "server": catalogue.OPENML_SERVER,
            "connection_n_retries": 1,  # download.get does the retrying
            "_root_cache_directory": Path(scratch),
        }
        with (
            patch.dict(os.environ, OPENML_SKIP_PARQUET="true"),  # only the ARFF edition has a checksum
            patch.multiple(openml.config, **settings),
            patch.object(requests.Session, "get", _get),
        ):
            yield openml


def _get(_session: requests.Session, url: str, **_options: object) -> requests.Response:
    """Stand in for the client's GET, which has no time-out, no progress and no way to set either."""
    name = url.rpartition("/")[2]
    try:
        status, body = 200, download.get(url)
    except ComplabelError as error:
        if not (isinstance(error, download.StatusError) and error.status == _REFUSAL):
            raise ComplabelError(f"{name}: {error}" if name.endswith(".arff") else str(error)) from error
        status, body = error.status, error.body
    if formats.is_web_page(body[:64]):
        raise ComplabelError(f"an HTML page came in place of {url}")
    response = requests.Response()
    response.status_code, response.raw, response.encoding = status, io.BytesIO(body), "utf-8"
    response.headers["Content-Encoding"] = "gzip"  # or the client logs a warning for every answer
    return response
