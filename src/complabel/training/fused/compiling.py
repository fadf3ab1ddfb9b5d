"""How the kernels are compiled and cached."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from complabel.errors import ComplabelError
from complabel.files import atomic_writer

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise ComplabelError("complabel's kernels exist only in compiled form; unset NUMBA_DISABLE_JIT")

# Kernels allocate nothing, so they need no reference counts, which would dominate their small loops.
_jit: Any = partial(numba.njit, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSIONS = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__


class _KernelCache(FunctionCache):
    """One file a kernel, named by everything that its machine code depends on, with a checksum inside.

    numba's own cache numbers its files, so two kinds of processor that save at once can swap their code.
    It also stops at a damaged file, and notices edits only to a function's own module.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context.codegen())
        with suppress(OSError):
            checksum, _, code = path.read_bytes().partition(b"\n")
            if checksum == _checksum(path.name.encode() + code):
                return self._impl.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path, code = self._path(signature, compiled.codegen), dumps(self._impl.reduce(compiled))
        with suppress(ComplabelError), atomic_writer(path) as file:  # a full disk only costs the next compile
            file.write(_checksum(path.name.encode() + code) + b"\n" + code)

    def _path(self, signature: Any, codegen: Any) -> Path:
        facts = repr((signature, codegen.magic_tuple(), _VERSIONS)).encode() + _SOURCES
        return Path(self.cache_path, f"{self._py_func.__name__}-{_checksum(facts)[:24].decode()}.kernel")


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that Python calls, cached on disk."""
    compiled = _jit(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _KernelCache(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that only kernels call."""
    return _jit(function, forceinline=True, no_cpython_wrapper=True)


def outlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same, for a large one that is compiled once and shared by its callers."""
    return _jit(function, no_cpython_wrapper=True)
