"""The `latex` and `figure` keys of the configuration (docs/tables.md)."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from complabel.sections import Count, Name, Section, Whole, as_list


class RawLatex(Section):
    """LaTeX that is written out as it is."""

    raw: str


def _check_text(value: Any) -> Any:
    """Accept text, or raw LaTeX that cannot break out of the braces that we put around it."""
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        return value
    if not (isinstance(value, dict) and list(value) == ["raw"] and isinstance(value["raw"], str)):
        raise ValueError("expected text, or {raw: LATEX}")
    depth = 0
    for character in re.sub(r"\\.", "", value["raw"], flags=re.DOTALL):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if character in "%\\":
            raise ValueError(r"in raw LaTeX, write \% for a per cent sign, and do not end on a backslash")
        if depth < 0:
            break
    if depth:
        raise ValueError("the braces of this raw LaTeX do not match")
    return value


def _check_label(label: str) -> str:
    if not re.fullmatch(r"([A-Za-z0-9:._/+-]|\{name\})+", label):
        raise ValueError("expected ASCII letters, digits and :._/+-, with {name} for the experiment's name")
    return label


Text = Annotated[str | RawLatex, BeforeValidator(_check_text)]


class LatexStyle(Section):
    """How a table is set; by default, as the paper's are. An experiment overrides single keys."""

    float: Literal["table", "table*", "longtable", "none"] = "table"
    caption: Text | None = None
    label: Annotated[str, AfterValidator(_check_label)] = "tab:{name}"
    headings: dict[str, Text] = {}
    sizes: bool = True
    max_methods: Count | None = None
    max_settings: Count | None = None
    cell: Literal["parentheses", "plus-minus"] = "parentheses"
    spread: Literal["std", "se", "none"] = "std"
    decimals: Annotated[Whole, Field(le=6)] = 1
    align: Literal["centre", "point"] = "centre"
    emphasis: Literal["t-test", "best", "none"] = "t-test"
    summary: Annotated[list[Literal["mean", "rank"]], BeforeValidator(as_list)] = []
    against: Name | None = None
    friedman: bool = False
    template: str | None = None

    @property
    def has_notes_file(self) -> bool:
        return self.caption is not None or self.float == "none"


DEFAULT_STYLE = LatexStyle()


class AxisLabels(Section):
    """Text in place of the labels that a figure would give its axes."""

    x: str | None = None
    y: str | None = None


def _labels_or_switch(value: Any) -> Any:
    if isinstance(value, dict | AxisLabels | None):
        return value
    try:
        return {} if TypeAdapter(bool).validate_python(value) else None
    except ValidationError:
        raise ValueError("expected true, false, or the axes' labels as {x: TEXT, y: TEXT}") from None


FigureKey = Annotated[AxisLabels | None, BeforeValidator(_labels_or_switch)]
