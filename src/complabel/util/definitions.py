"""The top-level definitions of this package that a function uses, found by reading its source."""

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from complabel.errors import ComplabelError
from complabel.util.digests import PACKAGE, key_of, structure

Name = tuple[str, str]  # a module of the package, such as "paper.losses", and a name in it


@dataclass(frozen=True, order=True)
class Definition:
    name: str
    digest: str  # of its code alone: not of its file, comments, annotations or error messages


def used_by(
    roots: Iterable[Name], keys: Collection[str] | None = None, skip: Collection[str] = ()
) -> dict[Definition, str]:
    """Map the definitions that `roots` lead to onto their modules, without passing the names in `skip`.

    Of a dictionary such as {"sigmoid": sigmoid_loss, ...}, only the entries under `keys` are used.
    """
    found, seen, waiting = {}, set(), list(roots)
    while waiting:
        module, name = current = waiting.pop()
        if current in seen or name in skip:
            continue
        seen.add(current)
        statements, imports = _read(module)
        waiting += [imports[name]] if name in imports else []
        for code in (part for statement in statements.get(name, ()) for part in _parts(statement, keys)):
            found[Definition(name, key_of([name, structure(code)]))] = module
            waiting += _names_in(code, module)
    return found


def names_in(module: str) -> list[str]:
    """List the names that a module defines itself."""
    return list(_read(module)[0])


def file_of(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _read(module: str) -> tuple[dict[str, list[ast.AST]], dict[str, Name]]:
    """Return the statements that bind each of a module's names, and what it imports from the package."""
    if not (path := file_of(module)).exists():
        return {}, {}
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise ComplabelError(f"{path}, line {error.lineno}: {error.msg}") from error
    imports = {
        alias.asname or alias.name: (node.module.removeprefix("complabel."), alias.name)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("complabel.")
        for alias in node.names
    }
    statements: dict[str, list[ast.AST]] = {}
    for statement in _WithoutRemarks().visit(tree).body:
        for name in _bound_by(statement):
            statements.setdefault(name, []).append(statement)
    return statements, imports


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    targets = (node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store))
    return {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}


def _parts(statement: ast.AST, keys: Collection[str] | None) -> Iterator[ast.AST]:
    table = statement.value if isinstance(statement, ast.Assign) else None
    if not isinstance(table, ast.Dict):
        yield statement
        return
    for key, value in zip(table.keys, table.values, strict=True):
        if keys is None or not isinstance(key, ast.Constant) or key.value in keys:
            yield ast.Dict([key], [value])


def _names_in(code: ast.AST, module: str) -> Iterator[Name]:
    imports = _read(module)[1]
    for node in ast.walk(code):
        if isinstance(node, ast.Name):
            yield module, node.id
        elif (
            isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in imports
        ):
            yield ".".join(imports[node.value.id]), node.attr


class _WithoutRemarks(ast.NodeTransformer):
    """Removes what cannot change a number."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns, parameters = None, node.args.args
        if parameters and parameters[-1].arg == "loss":  # training always passes one
            del node.args.defaults[-1:]
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], self.visit(node.value or ast.Constant(None)))

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise()
