"""Obtaining a built-in data set: try each place in turn until one gives the pinned rows."""

import hashlib
import importlib.util
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np

from complabel.data import download, formats, from_openml
from complabel.data.catalogue import BUILTIN, Builtin, File
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError

_DEMO = "`make demo` needs no download."


class _Absent(ComplabelError):
    """Nothing is stored under this name."""


def obtain(name: str, mirror: str | None) -> Dataset:
    entry = BUILTIN[name]
    if entry.package:
        places = [_package_folder(entry.package)]
        advice = "These rows come with scikit-learn: install it again."
    elif mirror:
        places = [_mirror_folder(mirror)]
        advice = f"`--config mirror=` must name a folder or URL with these files, or {name}/. {_DEMO}"
    else:
        places = list(entry.addresses)
        advice = f"Without a network, copy the files to a folder and pass `--config mirror=FOLDER`. {_DEMO}"

    published = not (entry.package or mirror)
    readers: dict[str, Callable[[], Dataset]] = {
        place: partial(_from_place, name, place, published) for place in places
    }
    if published and entry.openml_id is not None:
        readers[from_openml.address(entry.openml_id)] = partial(
            from_openml.read, entry.openml_id, None, entry.facts.n_train
        )

    contact = download.Contact(filter(_is_url, readers))
    failures = []
    for place, reader in readers.items():
        try:
            if _is_url(place):
                contact.require(place)
            dataset = _verified(reader(), entry)
        except ComplabelError as error:
            failures.append(f"  {download.shown(place)}: {error}")
        else:
            if failures:
                print(f"{entry.title}: used {place}, after", *failures, sep="\n", file=sys.stderr)
            return dataset
    names = ", ".join(file.name + file.suffix for file in entry.files)
    raise ComplabelError("\n".join([f"cannot get {entry.title} ({names}) from", *failures, advice]))


def _verified(dataset: Dataset, entry: Builtin) -> Dataset:
    if entry.sha256 and (found := dataset.sha256()) != entry.sha256:
        raise ComplabelError(
            f"the rows are not the pinned data (sha256 {found[:12]}..., expected {entry.sha256[:12]}...)"
        )
    return dataset


def _from_place(name: str, place: str, published: bool) -> Dataset:
    entry = BUILTIN[name]
    read = cache(_read)  # one zip holds several files
    parts = [_part(entry, file, _locations(name, file, place, published), read) for file in entry.files]
    if isinstance(parts[0], Dataset):
        return parts[0]
    features = np.concatenate([features for features, _ in parts if features is not None])
    names = [name for _, names in parts for name in names or ()]
    return Dataset.from_rows(features, names, entry.facts.n_train)


def _locations(name: str, file: File, place: str, published: bool) -> list[str]:
    entry = BUILTIN[name]
    if published:
        return [place if place.endswith(".zip") else place + file.name + file.suffix]
    # A mirror may hold a file in any packing, or the publisher's zip as it was downloaded.
    names = [file.name + suffix for suffix in (file.suffix, *formats.SUFFIXES, file.suffix + ".gz")]
    names += [address.rpartition("/")[2] for address in entry.addresses if address.endswith(".zip")]
    return [folder + copy for folder in (f"{place}{name}/", place) for copy in dict.fromkeys(names)]


def _part(entry: Builtin, file: File, locations: list[str], read: Callable[[str], bytes]) -> formats.Part:
    """Parse the first usable copy of a file."""
    absent, unusable = [], []
    for location in locations:
        name = location.rpartition("/")[2]
        try:
            content = read(location)
            if file.sha256 and hashlib.sha256(content).hexdigest() != file.sha256:
                raise ComplabelError("it is not the pinned file, byte for byte as it was published")
            return formats.parse(formats.unpack(content, file.name), file, entry.facts.dim)
        except _Absent as error:
            absent.append(f"{name}: {error}")
        except ComplabelError as error:
            unusable.append(f"{name}: {error}")
    raise ComplabelError(unusable[0] if unusable else absent[len(absent) // 2])


def _read(location: str) -> bytes:
    try:
        return download.get(location) if _is_url(location) else Path(location).read_bytes()
    except download.StatusError as error:
        if error.status in (403, 404):  # object stores answer 403 for a missing name
            raise _Absent(str(error)) from error
        raise
    except FileNotFoundError as error:
        raise _Absent("no such file" if Path(location).parent.is_dir() else "no such folder") from error
    except OSError as error:
        raise ComplabelError(error.strerror) from error


def _is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def _mirror_folder(mirror: str) -> str:
    if mirror.startswith("file://"):
        mirror = url2pathname(urlsplit(mirror).path)
    if not _is_url(mirror):
        if "://" in mirror:
            raise ComplabelError(
                f"mirror: expected a folder or an http(s) address, got {download.shown(mirror)}"
            )
        mirror = str(Path(mirror).expanduser().absolute())
    return mirror.rstrip("/") + "/"


def _package_folder(folder: str) -> str:
    """Find the folder without importing its package, which takes seconds."""
    package, _, inside = folder.partition("/")
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ComplabelError(f"the package {package} is not installed")
    return f"{Path(spec.origin).parent / inside}/"
