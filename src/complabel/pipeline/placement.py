"""Where a training job runs: on which GPU, and for how long in one submission to a cluster."""

import fcntl
import os
import subprocess
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

_MINUTES_TO_SPARE = 5


def take_gpu(card: int | None) -> None:
    """Make `cuda` mean this card or, without one, a visible card that the fewest jobs are using."""
    import torch

    if cards := torch.cuda.device_count():  # without any, the engine says so
        torch.cuda.set_device(least_used(cards) if card is None else card)


def least_used(cards: int) -> int:
    """Lock the first free place, in rounds over the cards, until this process ends."""
    folder = Path(".snakemake/gpus", os.uname().nodename)
    folder.mkdir(parents=True, exist_ok=True)
    for place in count():
        descriptor = os.open(folder / str(place), os.O_CREAT | os.O_RDWR, 0o666)
        with suppress(OSError):  # some shared file systems have no locks
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(descriptor)
                continue
        break
    return place % cards


def pass_on_slurm_conf() -> None:
    """The Slurm plugin hides SLURM_CONF from a job, where `scontrol` needs it. A copy gets through."""
    if conf := os.environ.get("SLURM_CONF", os.environ.get("COMPLABEL_SLURM_CONF")):
        os.environ["SLURM_CONF"] = os.environ["COMPLABEL_SLURM_CONF"] = conf


def requeue_in_time(minutes: int, checkpoint: Path) -> None:
    """Shortly before a Slurm submission's time is up, have Slurm run it again, if it has saved progress.

    Unlike a time-out, that uses up none of Snakemake's retries.
    """
    job, started = os.environ.get("SLURM_JOB_ID"), time.time()

    def requeue() -> None:
        if job and checkpoint.exists() and checkpoint.stat().st_mtime > started:
            subprocess.run(["scontrol", "requeue", job], check=False)

    timer = threading.Timer(60 * max(minutes - _MINUTES_TO_SPARE, 0.75 * minutes), requeue)
    timer.daemon = True
    timer.start()
