"""The base class and the value types of the configuration's sections."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    WrapValidator,
)


def as_list(value: Any) -> Any:
    """Let one value stand for a list of it."""
    return value if isinstance(value, list | tuple | None) else [value]


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


def _whole(value: Any) -> Any:
    """YAML takes 1e4 for text."""
    if isinstance(value, str) and re.fullmatch(r"\d+(\.\d*)?[eE]\+?\d{1,2}", value):
        return float(value)
    return _not_boolean(value)


def expecting(expected: str) -> WrapValidator:
    """One message for a union, in place of one for each of its types."""

    def check(value: Any, as_declared: Callable[[Any], Any]) -> Any:
        try:
            return as_declared(value)
        except ValidationError:
            raise ValueError(f"expected {expected}") from None

    return WrapValidator(check)


FUNCTION_PATTERN = r"^[\w.]+:\w+$"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"  # names become file names and shell words
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Names = Annotated[list[Name], BeforeValidator(as_list), Field(min_length=1)]
Whole = Annotated[int, BeforeValidator(_whole), Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]
Number = Annotated[float, BeforeValidator(_not_boolean), Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)
