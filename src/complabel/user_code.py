"""Running users' code: loading a `module:function`, and seeding the global generators for it."""

import importlib
import inspect
import random
import sys
from collections.abc import Callable, Collection, Iterator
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


def require_signature(
    name: str, function: Callable[..., Any], given: list[str], keywords: Collection[str]
) -> None:
    """Refuse a user's function that cannot be called with these arguments, and then those keywords."""
    signature, wanted = inspect.signature(function), ", ".join([*given, *keywords])
    try:
        signature.bind(*given, **dict.fromkeys(keywords))
    except TypeError as error:
        raise ComplabelError(f"{name} must take ({wanted}), not {signature}") from error


def asks_for_context(function: Callable[..., Any]) -> list[str]:
    """List the keyword `context`, if a function names it."""
    return ["context"] if "context" in inspect.signature(function).parameters else []


def generator_states(device: str = "cpu") -> list[Any]:
    """Return the states of Python's, NumPy's and torch's global generators, and of the device's."""
    of_devices = [getattr(torch, each.type).get_rng_state(each) for each in _with_generator(device)]
    return [random.getstate(), np.random.get_state(), torch.get_rng_state(), *of_devices]  # noqa: NPY002


def set_generator_states(states: list[Any], device: str = "cpu") -> None:
    of_python, of_numpy, of_torch, *of_devices = states
    random.setstate(of_python)
    np.random.set_state(of_numpy)  # noqa: NPY002
    torch.set_rng_state(of_torch)
    for each, state in zip(_with_generator(device), of_devices, strict=True):
        getattr(torch, each.type).set_rng_state(state, each)


def _with_generator(device: str) -> list[torch.device]:
    return [torch.device(device)] if torch.device(device).type in ("cuda", "mps") else []


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[Callable[[], bool]]:
    """Seed torch's, NumPy's and Python's global generators, and restore them afterwards.

    The function that it yields tells whether anything has drawn from them.
    """

    def states() -> list[object]:
        of_python, of_numpy, *of_torch = generator_states(device)
        return [of_python, *(np.asarray(part).tobytes() for part in (*of_numpy, *of_torch))]

    callers = generator_states(device)
    # torch.manual_seed would also reset the generators of devices that are not in use.
    torch.default_generator.manual_seed(seed)
    for each in _with_generator(device):
        getattr(torch, each.type).set_rng_state(torch.Generator(each).manual_seed(seed).get_state(), each)
    np.random.seed(divmod(seed, 2**32))  # noqa: NPY002
    random.seed(seed)
    start = states()
    try:
        yield lambda: states() != start
    finally:
        set_generator_states(callers, device)
