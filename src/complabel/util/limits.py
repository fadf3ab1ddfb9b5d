"""The sizes beyond which a run is refused at once. They lie well above real use, and `limits` raises them."""

from complabel.errors import ComplabelError
from complabel.util.sections import Count, Section


class Limits(Section):
    trials: Count = 10_000
    hidden: Count = 100_000
    steps: Count = 100_000_000  # or epochs
    batch_size: Count = 1_000_000
    candidates: Count = 10_000
    jobs: Count = 100_000
    download_mb: Count = 2_000
    unpacked_mb: Count = 2_000

    def check(self, name: str, size: float, what: str) -> None:
        """`what` opens the message, as in "the download has 3,000 MB"."""
        if size > (limit := getattr(self, name)):
            raise ComplabelError(f"{what}; the limit is {limit:,}, and the key limits.{name} raises it")
