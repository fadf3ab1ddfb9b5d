"""Content keys: what a result depends on is hashed into its file name, a user's code included.

Nothing is run to find the files behind a user's `module:function`.
"""

import ast
import hashlib
import importlib.machinery
import importlib.util
import json
import re
import symtable
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from complabel.errors import ComplabelError

PACKAGE = Path(__file__).parent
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


Reads = Mapping[str, Sequence[str]]  # a user's module -> the files and folders that they list for it


def user_code_digest(names: list[str], reads: Reads) -> str | None:
    """Of the files that hold these names, the user's files that those import, and those that they read."""
    digests = [_module_digest(name) for name in names]
    if read := listed_files(names, reads):
        digests.append(key_of([[path.name for path in read], _digest_once(tuple(read), _times(read))]))
    return key_of(digests) if names else None


def listed_files(names: list[str], reads: Reads) -> list[Path]:
    """List the files that the configuration says these names' modules read."""
    return [
        path for name in names for entry in reads.get(name.partition(":")[0], ()) for path in files_in(entry)
    ]


def files_in(entry: str) -> list[Path]:
    if not (path := Path(entry).expanduser()).exists():
        raise ComplabelError(f"there is no {entry}, which `reads` lists")
    inside = (each for each in path.rglob("*") if each.is_file() and "__pycache__" not in each.parts)
    return sorted(inside) if path.is_dir() else [path]


@cache
def _digest_once(files: tuple[Path, ...], _times: tuple[int, ...]) -> str:
    """Planning asks once for each job, and the files may be large."""
    return files_digest(files)


def _times(files: list[Path]) -> tuple[int, ...]:
    return tuple(path.stat().st_ctime_ns for path in files)


def defines_class(name: str) -> bool:
    """Whether a user's `module:Name` is a class statement of that file. A built-in's name never is."""
    return ":" in name and bool(class_text(name))


def class_text(name: str) -> str:
    """Return the statement of a user's class, without comments. It is empty if the file has none."""
    return _classes(_origin(name).read_bytes()).get(name.partition(":")[2], "")


@cache
def _classes(source: bytes) -> dict[str, str]:
    return {node.name: ast.unparse(node) for node in ast.parse(source).body if isinstance(node, ast.ClassDef)}


def _origin(name: str) -> Path:
    module = name.partition(":")[0]
    if origin := dict(_files_along(module, [str(Path.cwd()), *sys.path])).get(module):
        return origin
    raise ComplabelError(f"no Python file for {name} in the working folder or among the installed packages")


def user_files(names: list[str]) -> list[Path]:
    """List the Python files that hold these names, and those of the user's that they import."""
    return [path for name in names for path, _ in _imported_by(name).values()]


def _module_digest(name: str) -> str:
    digests = {module: digest for module, (_, digest) in _imported_by(name).items()}
    _require_bound(name, _origin(name))
    return key_of(digests) if len(digests) > 1 else digests.popitem()[1]


def _imported_by(name: str) -> dict[str, tuple[Path, str]]:
    """Map a user's module, and the user's modules that it imports, to their files and digests."""
    own = [folder for folder in [str(Path.cwd()), *sys.path] if not _holds_libraries(Path(folder).resolve())]
    modules: dict[str, tuple[Path, str]] = {}
    waiting = {name.partition(":")[0]: _origin(name)}
    while waiting:
        current, path = waiting.popitem()
        package = current if path.name == "__init__.py" else current.rpartition(".")[0]
        try:
            digest, imports, folders = _read(path.read_bytes(), package)
        except SyntaxError as error:
            raise ComplabelError(f"{path}, line {error.lineno}: {error.msg}") from error
        modules[current] = path, digest
        own += [str(base / folder) for folder in folders for base in (Path.cwd(), *path.parents[:2])]
        found = (each for imported in imports for each in _files_along(imported, own))
        waiting |= {other: file for other, file in found if other not in modules and not is_library(file)}
    return modules


def _require_bound(name: str, path: Path) -> None:
    """So that a dry run reports a misspelt function."""
    attribute, bound = name.partition(":")[2], _top_level_names(path.read_bytes())
    if bound is not None and attribute not in bound:
        hints = "".join(f" (did you mean {close}?)" for close in get_close_matches(attribute, bound, n=1))
        raise ComplabelError(f"{path} defines no {attribute}{hints}")


@cache
def _top_level_names(source: bytes) -> list[str] | None:
    """None where only running the file can tell."""
    text = importlib.util.decode_source(source)
    symbols = symtable.symtable(text, "a user's file", "exec").get_symbols()
    names = [each.get_name() for each in symbols if each.is_local() or each.is_declared_global()]
    return (
        None if re.search(r"import\s*\*|\bglobals\(|\bsetattr\(", text) or "__getattr__" in names else names
    )


def is_library(path: Path) -> bool:
    """Whether Python or pip put a file there. A library's version is no part of a key."""
    path = path.resolve()
    return _holds_libraries(path) or any(
        each.name in _installed_in(each.parent) for each in (path, *path.parents)
    )


def _holds_libraries(path: Path) -> bool:
    prefixes = (Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix))
    is_pythons = any(path.is_relative_to(prefix / lib) for prefix in prefixes for lib in ("lib", "lib64"))
    return is_pythons or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


@cache
def _installed_in(folder: Path) -> set[str]:
    """Name the files and folders that `pip install --target` has left in a folder."""
    from importlib.metadata import Distribution  # slow to import, and most jobs do without

    installed = map(Distribution.at, folder.glob("*.dist-info"))
    return {file.parts[0] for package in installed for file in package.files or ()}


def _files_along(module: str, search: list[str]) -> Iterator[tuple[str, Path]]:
    """The Python files that importing `module` runs: those of its packages, and its own."""
    parts = module.split(".")
    for depth, part in enumerate(parts, 1):
        if not (found := importlib.machinery.PathFinder.find_spec(part, search)):
            return
        if found.origin and found.origin.endswith(".py"):
            yield ".".join(parts[:depth]), Path(found.origin)
        search = list(found.submodule_search_locations or [])


@cache
def _read(source: bytes, package: str) -> tuple[str, list[str], list[str]]:
    """Return a file's digest, the names that it imports, and the folders that it may add to `sys.path`."""
    tree, names = ast.parse(source), []
    compile(tree, "a user's file", "exec")  # some syntax errors show only now
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside a package loads nothing
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{base}.{alias.name}" for alias in node.names]
    names = [name for name in names if name.partition(".")[0] != "complabel"]
    return key_of(structure(tree)), names, _folders_in(tree)


def _folders_in(tree: ast.Module) -> list[str]:
    """List the texts that may name a folder for imports: none, unless the file touches `sys.path`."""
    if not re.search(r"\bsys\.path\b|\bfrom sys import\b|\baddsitedir\b", ast.unparse(tree)):
        return []
    # Of `Path(__file__).parent / "lib" / "mine"`, each part and the whole.
    statements = (node for node in ast.walk(tree) if isinstance(node, ast.Expr | ast.Assign))
    texts = [re.findall(r"'([^'\\]{1,255})'", ast.unparse(statement)) for statement in statements]
    return [folder for parts in texts if parts for folder in (*parts, "/".join(parts))]
