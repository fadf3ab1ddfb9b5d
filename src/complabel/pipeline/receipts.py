"""Keeping the files with fixed names, such as results/tables/table2.tex, true to the configuration.

Such a name has no key, and times mean nothing once folders are copied. So each run ends by writing receipts:
what some files were to show, and the digests of those files and of their sources. Without a receipt that
holds, the files are made again.
"""

import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from snakemake.io import ancient

from complabel.files import write_text
from complabel.keys import files_digest, key_of, package_digest

_FOLDER = Path(".snakemake/layouts")  # not in results/, which may come from someone else


@dataclass(frozen=True)
class Display:
    """Some files with fixed names, and all that decides their content."""

    name: str
    content: Mapping[str, object]  # the settings of the stage that writes them
    sources: Sequence[str]
    outputs: Sequence[str]  # files or folders, which need not all be asked for

    @cached_property
    def key(self) -> str:
        return key_of([self.content, package_digest()])

    @cached_property
    def layout(self) -> str:
        """The rule's input file, with `content`. It looks new to Snakemake unless the receipt holds."""
        path = _FOLDER / self.name / f"{self.key}.json"  # with the key, a dry run cannot disturb a live one
        is_current = self.holds()
        if not (is_current and path.exists()):
            # Snakemake passes over a newer input whose bytes it knows.
            write_text(path, json.dumps({**self.content, "planned_at": time.time()}))
        if is_current:
            return ancient(str(path))
        for output in map(Path, self.outputs):
            if output.exists() and output.stat().st_mtime > (earlier := path.stat().st_mtime - 1):
                os.utime(output, (earlier, earlier))
        return str(path)

    def holds(self, but: Sequence[Path] = ()) -> bool:
        """Whether the files that are there are those of the receipt, which was for this content."""
        with suppress(OSError, ValueError, KeyError):
            receipt = json.loads(self._receipt.read_bytes())
            files = (file for file in _files([*self.sources, *self.outputs]) if file not in but)
            return receipt["key"] == self.key and _digests(files).items() <= receipt["files"].items()
        return False

    def outdated(self, started: int) -> list[Path]:
        """List the outputs that a run, which `started` at that time, has not brought up to date."""
        written = [file for file in _files(self.outputs) if file.stat().st_ctime_ns >= started]
        return [] if self.holds(but=written) else sorted({*_files(self.outputs)} - {*written})

    def write_receipt(self, but: Sequence[Path]) -> None:
        files = (file for file in _files([*self.sources, *self.outputs]) if file not in but)
        write_text(self._receipt, json.dumps({"key": self.key, "files": _digests(files)}))

    @property
    def _receipt(self) -> Path:
        return _FOLDER / self.name / "receipt.json"


def _files(names: Sequence[str]) -> list[Path]:
    inside = (path.rglob("[!.]*") if path.is_dir() else [path] for path in map(Path, names))
    return [file for files in inside for file in files if file.is_file()]


def _digests(files: Iterable[Path]) -> dict[str, str]:
    return {str(file): files_digest([file]) for file in files}
