"""A progress bar on a terminal and short lines in a pipe, in place of Snakemake's paragraph a step.

Its log file keeps everything, and --verbose or --printshellcmds brings the paragraphs back.
"""

import logging
import sys
import threading
import time
from collections import deque

from tqdm import tqdm

from complabel.pipeline.batches import JobBatch
from complabel.pipeline.paths import modified

_HIDDEN_EVENTS = {"job_info", "job_started", "job_finished", "group_info", "resources_info", "shellcmd"}
_HIDDEN_TEXTS = ("Select jobs to execute", "Execute ")


class Progress(logging.Filter):
    """Snakemake reports its steps. A batch is one long step, so its records are counted as they appear."""

    def __init__(self, batches: list[JobBatch], steps: int) -> None:
        super().__init__()
        self.queues = [deque(batch.members) for batch in batches]
        self.jobs, self.steps, self.steps_done = sum(map(len, self.queues)), steps, 0
        self.started, self.last_per_cent, self.lock = time.monotonic(), 0, threading.Lock()
        # Jobs differ too much in length for a rate or a time left to mean anything.
        self.bar = tqdm(total=100, bar_format="{percentage:3.0f}%|{bar}| {desc}, {elapsed}", disable=None)

    def attach(self, logger: logging.Logger) -> None:
        """A logger plugin that the user chose has another handler, and is left alone."""
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(self)
                threading.Thread(target=self._tick, daemon=True).start()

    def filter(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "progress":
            self.steps_done = record.__dict__["done"]
            self._show()
            return False
        if event in _HIDDEN_EVENTS or str(record.msg).startswith(_HIDDEN_TEXTS):
            return False
        self.bar.clear()
        return True

    def _tick(self) -> None:
        while self.steps_done < self.steps:
            self._show()
            time.sleep(1)

    def _show(self) -> None:
        with self.lock:
            for queue in self.queues:
                while queue and modified(queue[0].record) not in (None, queue[0].seen):
                    queue.popleft()
            trained, is_over = self.jobs - sum(map(len, self.queues)), self.steps_done == self.steps
            per_cent = 100 if is_over else 100 * (trained + self.steps_done) // (self.jobs + self.steps)
            text = f"{trained} of {self.jobs} jobs trained, " if self.jobs else ""
            text += f"{self.steps_done} of {self.steps} steps done"
            if not self.bar.disable:
                self.bar.n = per_cent
                self.bar.set_description_str(text)
            elif per_cent > self.last_per_cent:
                elapsed = tqdm.format_interval(time.monotonic() - self.started)
                print(f"[{elapsed}] {text} ({per_cent}%)", file=sys.stderr, flush=True)
            self.last_per_cent = per_cent
            if is_over:
                self.bar.close()
