"""Content keys: what a result depends on is hashed into its file name."""

import ast
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
KEY_LENGTH = 12
KEY_PATTERN = f"[0-9a-f]{{{KEY_LENGTH}}}"


def key_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:KEY_LENGTH]


@cache
def package_digest(part: str = "") -> str:
    """Of the bytes of this package's code and templates, or of one folder of it."""
    return files_digest(source_files(part))


def files_digest(paths: Iterable[Path]) -> str:
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return key_of(digests)


def source_files(part: str = "") -> list[Path]:
    return sorted(path for path in (PACKAGE / part).rglob("[!.]*") if path.suffix in (".py", ".j2"))


def structure(node: object) -> object:
    """Return a syntax tree as lists, without docstrings and the empty fields that new Python versions add."""
    if isinstance(node, list):
        return [structure(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.AST):
        parts = [(name, structure(value)) for name, value in ast.iter_fields(node) if value is not None]
        return [type(node).__name__, [part for part in parts if part[1] != []]]
    return repr(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
