"""A Snakemake logger that shows a run's progress, warnings and failures. Snakemake finds it by its name.

The default profile turns it on. The whole log is still written to .snakemake/log/.
"""

import logging
import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

# How Snakemake's routine messages start. Any that is not listed is shown.
_ROUTINE = (
    *("Config file", "Building DAG", "Using shell", "Provided ", "Rules claiming", "Assuming unrestricted"),
    *("Conda environments: ignored", "Singularity containers: ignored", "Select jobs", "Execute ", "host:"),
    *("Removing temporary", "Touching output", "Elapsed time", "Shutting down", "Will exit after"),
    *("Exiting because a job", "Removing output files of failed", "Trying to restart"),
)
_SAID_BY_THE_JOB = ("CalledProcessError in file", "At least one job did not complete")
_LINES_IN_A_LOG, _LAST_LINES = 4, 15
_RED, _YELLOW = 31, 33


class LogHandler(LogHandlerBase):
    writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = True

    def __post_init__(self) -> None:
        self._bar: tqdm | None = None
        self._started, self._lines, self._failures = time.monotonic(), 0, set[str]()

    @property
    def writes_to_stream(self) -> bool:
        """Any flag about the output leaves it to Snakemake's own logger."""
        asked = self.common_settings
        return not (asked.dryrun or asked.verbose or asked.printshellcmds or asked.debug_dag or asked.quiet)

    def emit(self, record: logging.LogRecord) -> None:
        if not self.writes_to_stream:
            return
        fields, text = vars(record), record.getMessage()
        match fields.get("event"):
            case LogEvent.RUN_INFO if "stats" in fields:
                self._start(fields["stats"]["total"])
            case LogEvent.PROGRESS:
                self._advance(fields["done"], fields["total"])
            case LogEvent.JOB_ERROR:
                self._fail(fields)
            case LogEvent.GROUP_ERROR:
                self._report("a group of jobs", fields["aux_logs"], [])
            case None | LogEvent.ERROR if not self._is_routine(text):
                colours = {logging.WARNING: _YELLOW, logging.ERROR: _RED}
                self._say(text, colours.get(record.levelno))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        super().close()

    def _is_routine(self, text: str) -> bool:
        is_hint = text.startswith("Complete log") and not self._failures
        return is_hint or text.startswith(_ROUTINE) or any(words in text for words in _SAID_BY_THE_JOB)

    def _start(self, total: int) -> None:
        self._started = time.monotonic()
        if sys.stderr.isatty():
            layout = "{percentage:3.0f}%|{bar}| {n} of {total} jobs, {remaining} left"
            self._bar = tqdm(total=total, bar_format=layout, leave=False, smoothing=0.05, dynamic_ncols=True)
        else:
            self._say(f"{total} jobs to run")

    def _advance(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
            if done == total:
                self._bar.close()
        elif (lines := _LINES_IN_A_LOG * done // total) > self._lines:
            left = timedelta(seconds=round((time.monotonic() - self._started) * (total - done) / done))
            self._say(f"{done} of {total} jobs done" + f", about {left} left" * (done < total))
            self._lines = lines

    def _fail(self, job: dict[str, Any]) -> None:
        """Show the end of a job's own log. When a group fails, all its jobs come here, even the good ones."""
        log = Path(*job["log"][:1])
        own = log.read_text("utf-8", "replace").splitlines() if log.is_file() else []
        if not job["indent"] or any(line.startswith(("error:", "Traceback")) for line in own):
            self._report(
                job["rule_name"], job["log"], [*filter(None, [job["rule_msg"]]), *own[-_LAST_LINES:]]
            )

    def _report(self, what: str, logs: list[str], lines: list[str]) -> None:
        """Snakemake tells of each failure twice."""
        if (text := "\n  ".join([f"{what} failed; see {' and '.join(logs)}", *lines])) not in self._failures:
            self._failures.add(text)
            self._say(text, _RED)

    def _say(self, text: str, colour: int | None = None) -> None:
        is_coloured = colour and sys.stderr.isatty() and not self.common_settings.nocolor
        tqdm.write(f"\033[{colour}m{text}\033[0m" if is_coloured else text, sys.stderr)
