"""How many threads a piece of a fit gets.

The libraries' threads spin while they wait for each other. Beside other work, that makes short operations
many times slower than on one thread, and even on an idle machine they gain little.
"""

from collections.abc import Iterator
from contextlib import contextmanager

_LONG = 1e9  # multiplications, which take one thread some hundredths of a second


def thread_limit(multiplications: float) -> int | None:
    """One thread for a short operation. A long one gets as many as the caller has set."""
    return 1 if multiplications < _LONG else None


@contextmanager
def torch_limit(limit: int | None) -> Iterator[None]:
    """As threadpoolctl's limits, which torch would overrule with a count of its own."""
    import torch

    callers = torch.get_num_threads()
    torch.set_num_threads(limit or callers)
    try:
        yield
    finally:
        torch.set_num_threads(callers)
