"""How the kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

# Kernels allocate nothing, so they need no reference counts, which would dominate their small loops.
_jit: Any = partial(numba.njit, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


class _QuickCache(FunctionCache):
    """numba's own imports all of its NumPy support before loading, which is half of a job's start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            return self._load_overload(signature, context)
        return None


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that Python calls, cached on disk."""
    # numba notices edits only to a function's own file, but names the cache after the function.
    function.__qualname__ += "_" + hashlib.sha256(_SOURCES).hexdigest()[:12]
    compiled = _jit(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _QuickCache(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that only kernels call."""
    return _jit(function, forceinline=True, no_cpython_wrapper=True)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same, for one whose loops need all registers to themselves."""
    return _jit(function, no_cpython_wrapper=True)
