"""Loading a user's `module:function`, which is looked for in the working folder first."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from complabel.errors import ComplabelError


def load(name: str, kind: str) -> Callable[..., Any]:
    module, _, attribute = name.partition(":")
    folder = str(Path.cwd())
    sys.path.insert(0, folder)
    try:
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
