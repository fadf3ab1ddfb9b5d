"""A user's entry under `datasets` in the configuration (docs/data.md)."""

from typing import Annotated, Any, Literal

from pydantic import StringConstraints

from complabel.errors import ComplabelError
from complabel.util.sections import Count, Section

# The keys that each kind of source needs, and those that it may have.
_KEYS = {
    "openml": (["id"], ["target", "sha256"]),
    "csv": (["path", "target"], []),
    "npz": (["path"], []),
}


class SourceConfig(Section):
    source: Literal["openml", "csv", "npz"]
    title: str | None = None
    id: Count | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")] | None = None
    path: str | None = None
    target: str | None = None

    def source_dict(self) -> dict[str, Any]:
        """What the store takes. An error's message starts with the faulty key and a colon."""
        needed, optional = _KEYS[self.source]
        stated = self.model_dump(exclude_defaults=True, exclude={"source", "title"})
        if missing := [key for key in needed if key not in stated]:
            raise ComplabelError(f"{missing[0]}: {self.source} needs this key")
        if unsuited := [key for key in stated if key not in needed + optional]:
            valid = ", ".join(sorted([*needed, *optional, "source", "title"]))
            raise ComplabelError(
                f"{unsuited[0]}: unknown key for {self.source} {unsuited[0]!r}; valid: {valid}"
            )
        return {"source": self.source, **stated}
