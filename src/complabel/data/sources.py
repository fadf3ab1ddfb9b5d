"""A user's entry under `datasets` in the configuration (docs/data.md)."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from complabel.util.sections import Count, Section


class SourceConfig(Section):
    source: Literal["openml", "csv", "npz"]
    title: str | None = None
    id: Count | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")] | None = None
    path: str | None = None
    target: str | None = None
