"""Obtains a built-in data set, by trying each place in turn until one gives the pinned rows."""

import hashlib
import importlib.util
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np

from complabel.data import download, formats
from complabel.data.catalogue import BUILTIN, Builtin, File
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError
from complabel.limits import Limits

_DEMO = "`make demo` needs no download."
_ARCHIVES = (".zip", ".tar.gz")
Locate = Callable[[File], list[str]]  # where copies of a file may be, the likeliest first


class _Absent(ComplabelError):
    """Nothing is stored under this name."""


def obtain(name: str, mirror: str | None, limits: Limits) -> Dataset:
    """Return the pinned rows, or raise an error that lists each place with its fault."""
    entry = BUILTIN[name]
    if entry.package:
        folder = _package_folder(entry.package)
        places = {folder: partial(_published, folder)}
        advice = "These rows come with scikit-learn: install it again."
    elif mirror:
        folder = _mirror_folder(mirror)
        places = {folder: partial(_mirrored, folder, name)}
        advice = f"Put the files into {download.shown(folder)}, or name another `mirror`. {_DEMO}"
    else:
        places = {address: partial(_published, address) for address in entry.addresses}
        advice = f"Copy the files into a folder, and configure it as the `mirror` (docs/data.md). {_DEMO}"

    readers = {place: partial(_assemble, entry, locate, limits) for place, locate in places.items()}
    if entry.openml_id is not None and not mirror:
        from complabel.data import from_openml  # it loads pandas

        readers[from_openml.address(entry.openml_id)] = partial(from_openml.edition_of, entry, limits)

    failures = []
    for place, reader in readers.items():
        try:
            dataset = reader().verified(entry.sha256)
        except ComplabelError as error:
            failures.append(f"  {download.shown(place)}: {error}")
        else:
            if failures:
                used = f"{entry.title}: used {download.shown(place)}, after"
                print(used, *failures, sep="\n", file=sys.stderr)
            return dataset
    # Three data sets share MNIST's file names, so only MNIST itself can go without a folder.
    prefix = f"{name}/" if name.endswith("-mnist") else ""
    files = ", ".join(prefix + file.name + file.suffix for file in entry.files)
    raise ComplabelError("\n".join([f"cannot get {entry.title} ({files}) from", *failures, advice]))


def _published(address: str, file: File) -> list[str]:
    return [address if address.endswith(_ARCHIVES) else address + file.name + file.suffix]


def _mirrored(folder: str, name: str, file: File) -> list[str]:
    """List where a mirror may hold a file: in any packing, or in the publisher's archive."""
    copies = [file.name + suffix for suffix in (file.suffix, *formats.SUFFIXES, file.suffix + ".gz")]
    copies += [
        address.rpartition("/")[2] for address in BUILTIN[name].addresses if address.endswith(_ARCHIVES)
    ]
    return [place + copy for place in (f"{folder}{name}/", folder) for copy in dict.fromkeys(copies)]


def _assemble(entry: Builtin, locate: Locate, limits: Limits) -> Dataset:
    read = cache(partial(_read, limits))  # one archive holds several files
    parts = [_part(entry, file, locate(file), read, limits) for file in entry.files]
    if isinstance(parts[0], Dataset):
        return parts[0]
    pieces = [part for part in parts if isinstance(part, tuple)]
    features = np.concatenate([features for features, _ in pieces if features is not None])
    names = [name for _, names in pieces for name in names or ()]
    return Dataset.from_rows(features, names, entry.facts.n_train)


def _part(
    entry: Builtin, file: File, locations: list[str], read: Callable[[str], bytes], limits: Limits
) -> formats.Part:
    """Parse the first usable copy of a file."""
    absent, unusable = {}, []
    for location in locations:
        name = location.rpartition("/")[2]
        try:
            content = read(location)
            if file.sha256 and hashlib.sha256(content).hexdigest() != file.sha256:
                raise ComplabelError("it is not the pinned file, byte for byte as it was published")
            content = formats.unpack(content, file.name, limits)
            if file.sha1 and hashlib.sha1(content).hexdigest() != file.sha1:
                raise ComplabelError(f"it does not hold the pinned {file.name}")
            return formats.parse(content, file, entry.facts, limits)
        except _Absent as error:
            absent[name] = f"{name}: {error}"  # the mirror itself has the last word, after its sub-folder
        except ComplabelError as error:
            unusable.append(f"{name}: {error}")
            if isinstance(error, download.TransferError) and not error.status:
                break  # the other copies are on the same host
    raise ComplabelError([*unusable, *absent.values()][0])


def _read(limits: Limits, location: str) -> bytes:
    try:
        return download.get(location, limits) if _is_url(location) else Path(location).read_bytes()
    except download.TransferError as error:
        if error.status in (403, 404):  # object stores answer 403 for a missing name
            raise _Absent(str(error)) from error
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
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
