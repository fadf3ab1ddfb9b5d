"""The sizes beyond which input is refused. docs/own-labels.md states them."""

from complabel.errors import ComplabelError

MAX_CLASSES = 1_000
MAX_FIELDS = 250_000_000  # 1 GB as float32
MAX_TEXT_BYTES = 4_000_000_000  # after unpacking
MAX_FIELD_LENGTH = 10_000_000  # characters


def check_fields(rows: int, width: int, what: str = "columns") -> None:
    if rows * width > MAX_FIELDS:
        raise ComplabelError(
            f"{rows:,} rows by {width:,} {what} exceed the limit of {MAX_FIELDS:,} fields; use fewer"
        )
