"""A progress bar on a terminal and short lines in a pipe, in place of Snakemake's paragraph a job.

Its log file keeps everything, and --verbose or --printshellcmds brings the paragraphs back.
"""

import logging
import sys
import time

from tqdm import tqdm

_HIDDEN_EVENTS = {"job_info", "job_started", "job_finished", "group_info", "resources_info", "shellcmd"}
_HIDDEN_TEXTS = ("Select jobs to execute", "Execute ")


class Progress(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self.started = time.monotonic()
        self.bar: tqdm | None = None
        self.last_per_cent = -1

    def filter(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "progress":
            self._advance(record.__dict__["done"], record.__dict__["total"])
            return False
        if event in _HIDDEN_EVENTS or str(record.msg).startswith(_HIDDEN_TEXTS):
            return False
        if self.bar is not None:
            self.bar.clear()
        return True

    def _advance(self, done: int, total: int) -> None:
        if sys.stderr.isatty():
            # Jobs differ too much in length for a rate or a time left to mean anything.
            self.bar = self.bar or tqdm(total=total, bar_format="{l_bar}{bar}| {n}/{total} jobs, {elapsed}")
            self.bar.n = done
            self.bar.refresh()
            if done == total:
                self.bar.close()
        elif (per_cent := 100 * done // total) > self.last_per_cent:
            self.last_per_cent = per_cent
            elapsed = tqdm.format_interval(time.monotonic() - self.started)
            print(f"[{elapsed}] {done} of {total} jobs done ({per_cent}%)", file=sys.stderr, flush=True)


def show_progress(logger: logging.Logger) -> None:
    """A logger plugin that the user chose has another handler, and is left alone."""
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(Progress())
