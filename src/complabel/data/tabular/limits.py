"""The sizes beyond which input is refused. docs/own-labels.md states them."""

from complabel.errors import ComplabelError

MAX_CLASSES = 1_000
MAX_CELLS = 250_000_000  # 1 GB as float32


def check_cells(rows: int, width: int, what: str = "columns") -> None:
    if rows * width > MAX_CELLS:
        raise ComplabelError(
            f"{rows:,} rows by {width:,} {what} exceed the limit of {MAX_CELLS:,} cells; use fewer"
        )
