"""Holding a job to its key: it runs the user's files that were planned, and reads no others of theirs."""

import importlib.util
import os
import py_compile
import sys
import tempfile
import traceback
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from complabel.errors import ComplabelError
from complabel.keys import PACKAGE, Reads, is_library, listed_files, user_code_digest, user_files

_SYSTEM = (
    "/dev",
    "/etc",
    "/lib",
    "/lib64",
    "/opt",
    "/proc",
    "/run",
    "/sys",
    "/usr",
    "/var",
    "/System",
    "/Library",
)
_CHECKED_BY_HASH = b"\x03\0\0\0"  # the flags in the header of a .pyc file (PEP 552)


def hold_to_key(names: list[str], reads: Reads, planned: str | None) -> None:
    """Call this in a job's own process, before it loads the code of these `module:function` names."""
    if user_code_digest(names, reads) != planned:
        raise ComplabelError(f"{' or '.join(names)} changed during this run; run the same command again")
    if code := [path.resolve() for path in user_files(names) if not is_library(path)]:
        compile_by_content(code)
        sys.addaudithook(_ReadGuard(names, code, listed_files(names, reads)))


def compile_by_content(sources: Iterable[Path]) -> None:
    """Have Python check these files' bytecode by their hash. By their size and time, it can miss an edit."""
    for source in sources:
        cached = Path(importlib.util.cache_from_source(str(source)))
        with suppress(OSError):  # where nothing can be written, nothing is edited either
            if not cached.exists() or cached.read_bytes()[4:8] != _CHECKED_BY_HASH:
                py_compile.compile(
                    str(source), invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH, quiet=2
                )


class _ReadGuard:
    """An audit hook that ends the job when the user's code opens a file that the key does not cover."""

    def __init__(self, names: list[str], code: list[Path], listed: list[Path]) -> None:
        self.module, self.code = names[0].partition(":")[0], {*code}
        self.covered = {*code, *(path.resolve() for path in listed)}
        self.own_folders = {Path.cwd(), *(path.parent for path in code)}
        self.others = [Path(each).resolve() for each in (*_SYSTEM, tempfile.gettempdir())]
        self.is_checking = False

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self.is_checking or isinstance(arguments[0], int):
            return
        self.is_checking = True  # checking opens files too
        try:
            self._check(Path(os.fsdecode(arguments[0])).absolute(), flags=arguments[2])
        finally:
            self.is_checking = False

    def _check(self, path: Path, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):  # what the job writes itself, it may read again
            self.covered.add(path.resolve())
        if flags & os.O_WRONLY or path.resolve() in self.covered or not self._is_users(path):
            return
        callers = {Path(frame.f_code.co_filename).resolve() for frame, _ in traceback.walk_stack(None)}
        if callers & self.code:
            name = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            print(
                f"error: your code reads {name}, and an edit to it would go unnoticed. List it, or its "
                f"folder, in the configuration: reads: {{{self.module}: [{name}]}}",
                file=sys.stderr,
                flush=True,
            )
            os._exit(1)  # an exception might be caught, and the job go on without the file

    def _is_users(self, path: Path) -> bool:
        """Whether it is a file that belongs to no library, to no cache and not to the system."""
        if path.suffix == ".pyc" or not path.is_file() or path.is_relative_to(PACKAGE) or is_library(path):
            return False
        folder = next((each for each in self.own_folders if path.is_relative_to(each)), None)
        is_hidden = any(
            part.startswith(".") and part != ".." for part in path.relative_to(folder or "/").parts[:-1]
        )
        return not is_hidden and (
            folder is not None or not any(map(path.resolve().is_relative_to, self.others))
        )
