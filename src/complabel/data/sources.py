"""A user's entry under `datasets` in the configuration (docs/data.md)."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, StringConstraints

from complabel.errors import KeyFault
from complabel.sections import Count, Section, as_list

_OF_FILES = ["complementary", "candidates", "classes", "ignore", "measurements", "item"]
# The keys that each kind of source needs, and those that it may have.
_KEYS = {
    "openml": (["id"], ["target", "sha256", "ignore", "measurements"]),
    **dict.fromkeys(["csv", "parquet"], (["path", "target"], [*_OF_FILES, "test_path"])),
    **dict.fromkeys(["npz", "mat"], (["path"], [*_OF_FILES, "target", "features", "labels_path"])),
}

Source = Mapping[str, Any]  # a `source_dict`, or {"source": "builtin", "name": "mnist"}
_Texts = Annotated[list[str] | None, BeforeValidator(as_list)]


class SourceConfig(Section):
    source: Literal["openml", "csv", "parquet", "npz", "mat"]
    title: str | None = None
    id: Count | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")] | None = None
    path: str | None = None
    test_path: str | None = None
    labels_path: str | None = None
    features: str | None = None
    target: str | None = None
    complementary: _Texts = None
    candidates: _Texts = None
    item: str | None = None
    classes: _Texts = None
    ignore: _Texts = None
    measurements: _Texts = None

    def source_dict(self) -> dict[str, Any]:
        """What the store takes."""
        needed, optional = _KEYS[self.source]
        stated = {key: value for key, value in self.model_dump(exclude={"source", "title"}).items() if value}
        if missing := [key for key in needed if key not in stated]:
            raise KeyFault(missing[0], f"{self.source} needs this key")
        if unsuited := [key for key in stated if key not in needed + optional]:
            valid = ", ".join(sorted([*needed, *optional, "source", "title"]))
            raise KeyFault(unsuited[0], f"unknown key for {self.source} {unsuited[0]!r}; valid: {valid}")
        if self.complementary and self.candidates:
            raise KeyFault("candidates", "it is the opposite of complementary; give only one of the two")
        return {"source": self.source, **stated}
