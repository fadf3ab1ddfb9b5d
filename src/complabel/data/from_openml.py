"""Data sets from OpenML: one request for the description, and one for the rows.

OpenML's own client is not used: it has no time-out, and none can be set without patching the whole process.
"""

import hashlib
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import requests

from complabel.data import catalogue, download, formats, own_rows, own_table
from complabel.data.dataset import Dataset
from complabel.data.sources import Source
from complabel.errors import ComplabelError
from complabel.util.files import atomic_writer
from complabel.util.limits import Limits

_OML = "{http://openml.org/openml}"
_OVERLOADED = "107"  # OpenML's code for a failed connection to its database


class _OpenMLError(download.StatusError):
    """OpenML gives all its own errors the status 412, and explains them in the body."""

    def __init__(self, response: requests.Response) -> None:
        super().__init__(response)
        if (error := _xml(self.body, "error")) is not None:
            self.passing |= _field(error, "code") == _OVERLOADED and self.pause <= download.LONGEST_PAUSE
            words = filter(None, [_field(error, "message"), _field(error, "additional_information")])
            self.args = (f"OpenML says: {': '.join(words)} (its error {_field(error, 'code')})",)


def address(dataset_id: int) -> str:
    return f"{catalogue.OPENML_SERVER}/data/{dataset_id}"


def obtain(source: Source, limits: Limits) -> Dataset:
    """Get a data set that the user has named by id."""
    dataset_id, sha256 = int(source["id"]), source.get("sha256")
    url = address(dataset_id)
    subject = f"cannot get OpenML data set {dataset_id} from {url}"
    try:
        download.Contact([url]).require(url)
    except ComplabelError as error:
        raise download.UnobtainableError(
            f"{subject}: {error}",
            "`--config mirror=` serves only the built-in data sets: without a network, save OpenML's as CSV "
            "and use `source: csv`. `make demo` needs no download.",
        ) from error
    try:
        dataset = _read(source, limits)
    except ComplabelError as error:
        raise ComplabelError(f"{subject}: {error}") from error
    if sha256 and (found := dataset.sha256()) != sha256.lower():
        raise ComplabelError(
            f"{subject}: the rows are not the pinned data (sha256 {found}, expected {sha256})"
        )
    return dataset


def edition_of(entry: catalogue.Builtin, limits: Limits) -> Dataset:
    dataset = _read({"source": "openml", "id": entry.openml_id}, limits)
    return replace(dataset, n_train=entry.facts.n_train)


def _read(source: Source, limits: Limits) -> Dataset:
    about = _xml(_get(address(source["id"]), limits), "data_set_description")
    if about is None:
        raise ComplabelError("the answer is not a data set's description")
    if not (target := source.get("target") or _field(about, "default_target_attribute")):
        raise ComplabelError("it has no default target; set `target` to the column of its classes")
    ignored = [
        each.text or "" for tag in ("ignore_attribute", "row_id_attribute") for each in about.iter(_OML + tag)
    ]
    with tempfile.TemporaryDirectory(prefix="complabel-openml-") as scratch:
        path = Path(scratch, "rows")
        with atomic_writer(path) as file:
            file.write(_rows(about, limits))
        return own_rows.to_dataset(own_table.rows_of(path, {**source, "target": target}, ignored), source)


def _rows(about: ElementTree.Element, limits: Limits) -> bytes:
    """The ARFF edition comes first, because only it has a checksum."""
    failures: list[str] = []
    for url, md5 in [
        (_field(about, "url"), _field(about, "md5_checksum")),
        (_field(about, "parquet_url"), ""),
    ]:
        if not url:
            continue
        name = url.rpartition("/")[2]
        try:
            content = _get(url, limits)
            if md5 and hashlib.md5(content, usedforsecurity=False).hexdigest() != md5:
                raise ComplabelError("it is truncated or damaged: its md5 is not OpenML's")
        except ComplabelError as error:
            failures.append(f"{name}: {error}")
        else:
            if failures:
                print(f"used {name}, which has no checksum, after {failures[0]}", file=sys.stderr)
            return content
    raise ComplabelError("; ".join(failures) or "its description names no file")


def _get(url: str, limits: Limits) -> bytes:
    content = download.get(url, limits, _OpenMLError)
    if formats.is_web_page(content[:64]):
        raise ComplabelError("an HTML page came in its place")
    return content


def _xml(content: bytes, root: str) -> ElementTree.Element | None:
    try:
        element = ElementTree.fromstring(content)
    except ElementTree.ParseError:
        return None
    return element if element.tag == _OML + root else None


def _field(element: ElementTree.Element, tag: str) -> str:
    return element.findtext(_OML + tag, "").strip()
