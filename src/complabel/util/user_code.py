"""Running users' code: loading a `module:function`, and seeding the global generators for it."""

import importlib
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from complabel.errors import ComplabelError


def load(name: str, kind: str) -> Callable[..., Any]:
    """Return the function or class of this name, looking in the working folder first."""
    module, _, attribute = name.partition(":")
    folder = str(Path.cwd())
    sys.path.insert(0, folder)
    try:
        with seeded(0):  # the file may draw as it is imported
            function = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise ComplabelError(f"cannot load the {kind} {name}: {error}") from error
    finally:
        sys.path.remove(folder)  # not by its position: the user's file may have added a folder
        if folder not in sys.path:
            sys.path.append(folder)  # for imports inside its functions; last, so that it hides no library
    if not callable(function):
        raise ComplabelError(f"the {kind} {name} must be a function, not {type(function).__name__}")
    return function


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[Callable[[], bool]]:
    """Seed torch's, NumPy's and Python's global generators, and restore them afterwards.

    The function that it yields tells whether anything has drawn from them.
    """
    kind = torch.device(device).type
    others = [torch.device(device)] if kind in ("cuda", "mps") else []

    def states() -> list[object]:
        of_torch = [torch.get_rng_state(), *(getattr(torch, kind).get_rng_state(each) for each in others)]
        of_numpy = [np.asarray(part) for part in np.random.get_state()]  # noqa: NPY002
        return [[state.tolist() for state in (*of_torch, *of_numpy)], random.getstate()]

    callers = np.random.get_state(), random.getstate()  # noqa: NPY002
    with torch.random.fork_rng(others, device_type=kind if others else "cuda"):
        # torch.manual_seed would also reset the generators of devices that are not in use.
        torch.default_generator.manual_seed(seed)
        for each in others:
            fresh = torch.Generator(each).manual_seed(seed).get_state()
            getattr(torch, kind).set_rng_state(fresh, each)
        np.random.seed(divmod(seed, 2**32))  # noqa: NPY002
        random.seed(seed)
        start = states()
        try:
            yield lambda: states() != start
        finally:
            np.random.set_state(callers[0])  # noqa: NPY002
            random.setstate(callers[1])
