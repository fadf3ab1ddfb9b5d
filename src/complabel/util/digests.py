"""Content keys: what a result depends on is hashed into its file name, so no result is ever stale."""

import ast
import hashlib
import importlib.machinery
import json
import sys
from functools import cache
from pathlib import Path

from complabel.errors import ComplabelError

PACKAGE = Path(__file__).parents[1]
KEY_LENGTH = 12
# No key depends on this code, but a run stops if it is edited meanwhile, and the kernels follow it.
TRAINING_CODE = ("labels", "paper", "methods", "training", "experiments")
TABLE_CODE = ("results",)


def key_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:KEY_LENGTH]


@cache
def code_digest(parts: tuple[str, ...]) -> str:
    """Of files and folders of this package, ignoring comments, docstrings and layout."""
    return key_of([_structure(ast.parse(path.read_bytes())) for path in source_files(parts)])


@cache
def text_digest(parts: tuple[str, ...]) -> str:
    """Of the same files' bytes: a quick way to see that nothing at all was edited."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in source_files(parts))).hexdigest()


def source_files(parts: tuple[str, ...]) -> list[Path]:
    paths = (PACKAGE / part for part in parts)
    return [file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]


def user_code_digest(names: list[str]) -> str | None:
    """Of the files that hold a user's `module:function` names, found without importing them."""
    return key_of([_file_digest(name) for name in names]) if names else None


def _file_digest(name: str) -> str:
    search, origin = [str(Path.cwd()), *sys.path], None
    for part in name.partition(":")[0].split("."):
        found = importlib.machinery.PathFinder.find_spec(part, search)
        search, origin = (list(found.submodule_search_locations or []), found.origin) if found else ([], None)
    if origin is None or not origin.endswith(".py"):
        raise ComplabelError(
            f"no Python file for {name} in the working folder or among the installed packages"
        )
    try:
        return key_of(_structure(ast.parse(Path(origin).read_bytes())))
    except SyntaxError as error:
        raise ComplabelError(f"{origin}, line {error.lineno}: {error.msg}") from error


def _structure(node: object) -> object:
    """Like ast.dump, but without the empty fields that new Python versions add."""
    if isinstance(node, list):
        return [_structure(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.AST):
        parts = [(name, _structure(value)) for name, value in ast.iter_fields(node) if value is not None]
        return [type(node).__name__, [part for part in parts if part[1] != []]]
    return repr(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
