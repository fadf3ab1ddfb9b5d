"""Progress on standard error, shown only once the work has turned out to be long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

DELAY_SECONDS = 2.0


@contextmanager
def progress(what: str, unit: str) -> Iterator[Callable[..., None]]:
    """Yield a function to call with the count so far and, if it is known, the total."""
    watched = sys.stderr.isatty()
    interval = 0.2 if watched else 2 * DELAY_SECONDS  # a log should not fill up
    with tqdm(
        desc=what, unit=f" {unit}", delay=DELAY_SECONDS, mininterval=interval, leave=not watched
    ) as bar:

        def report(done: int, total: int | None = None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield report
