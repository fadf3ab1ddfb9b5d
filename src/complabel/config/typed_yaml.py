"""Reading YAML so that names and paths are text as typed: `no`, `01` and `1.10` stay what they look like."""

from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import yaml
from pydantic import BaseModel

from complabel.errors import ComplabelError

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TEXT, _NULL, _MERGE = (f"tag:yaml.org,2002:{kind}" for kind in ("str", "null", "merge"))


def load(text: str, schema: type[BaseModel]) -> Any:
    """Keys, and the values for which `schema` expects text, are taken as typed."""
    loader = _LOADER(text)
    root = loader.get_single_node()
    return loader.construct_document(_as_typed(root, schema)) if root else None


def is_text(schema: type[BaseModel], key: str) -> bool:
    return _takes_text(_inside(schema, key))


def _as_typed(node: yaml.Node, expected: Any) -> yaml.Node:
    """A copy, because an alias may use the same node where a number is expected."""
    if isinstance(node, yaml.MappingNode):
        pairs = [
            (key, _as_typed(value, expected if key.tag == _MERGE else _inside(expected, key.value)))
            for key, value in ((_as_typed(key, str), value) for key, value in node.value)
        ]
        _require_distinct([key for key, _ in node.value if key.tag != _MERGE])
        return yaml.MappingNode(node.tag, pairs)
    if isinstance(node, yaml.SequenceNode):
        return yaml.SequenceNode(node.tag, [_as_typed(item, _item(expected)) for item in node.value])
    is_typed = node.tag not in (_NULL, _MERGE) and _takes_text(expected)
    return yaml.ScalarNode(_TEXT, node.value) if is_typed else node


def _require_distinct(keys: list[yaml.Node]) -> None:
    """Refuse a key that stands twice in a mapping, since YAML would drop its first value."""
    lines: dict[str, int] = {}
    for key in keys:
        name, line = str(key.value), key.start_mark.line + 1
        if name in lines:
            raise ComplabelError(
                f"the key {name} stands twice, on lines {lines[name]} and {line}; merge the two"
            )
        lines[name] = line


def _alternatives(expected: Any) -> Iterator[Any]:
    if get_origin(expected) is Annotated:
        yield from _alternatives(get_args(expected)[0])
    elif get_origin(expected) in (Union, UnionType):
        for member in get_args(expected):
            yield from _alternatives(member)
    else:
        yield expected


def _takes_text(expected: Any) -> bool:
    """One value may stand for a list of them. Where a number would do too, YAML decides."""
    kinds = [*_alternatives(expected), *_alternatives(_item(expected))]
    return str in kinds and not any(kind in kinds for kind in (int, float, bool))


def _item(expected: Any) -> Any:
    return next((get_args(kind)[0] for kind in _alternatives(expected) if get_origin(kind) is list), expected)


def _inside(expected: Any, key: str) -> Any:
    for kind in _alternatives(expected):
        if get_origin(kind) is dict:
            return get_args(kind)[1]
        if isinstance(kind, type) and issubclass(kind, BaseModel) and key in kind.model_fields:
            return kind.model_fields[key].annotation
    return None
