"""Running one stage, which is a function named `module:function`, from a file of its arguments."""

import importlib
import io
import json
import os
import sys
import time
import traceback
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import TextIO

from complabel.errors import ComplabelError
from complabel.util.environment import peak_memory_mb


class _Echo(io.StringIO):
    """Keeps what is written for the log, and passes it on at once."""

    def __init__(self, terminal: TextIO) -> None:
        super().__init__()
        self.terminal, self.starts_line = terminal, True

    def write(self, text: str) -> int:
        erase_bar = "\r\033[K" if self.starts_line and self.terminal.isatty() else ""
        print(erase_bar + text, end="", file=self.terminal, flush=True)
        self.starts_line = text.endswith("\n")
        return super().write(text)


def run_stage(stage: str, arguments: str, log: str) -> int:
    """Returns the exit status. Warnings and errors go to both the terminal and the log."""
    # Snakemake supplies the parallelism, and a sum's rounding must not depend on the core count.
    for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    started, status = time.perf_counter(), 1
    module, _, function = stage.partition(":")
    with redirect_stderr(_Echo(sys.stderr)) as said:
        try:
            keywords = json.loads(Path(arguments).read_bytes())
            getattr(importlib.import_module(f"complabel.pipeline.{module}_stages"), function)(**keywords)
            status = 0
        except (ComplabelError, OSError) as error:
            print(f"error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=said)
        except Exception:
            traceback.print_exc()
    with suppress(OSError):  # on a full disk, the message above matters more
        usage = f"{time.perf_counter() - started:.2f} s, peak memory {peak_memory_mb():.0f} MB\n"
        Path(log).write_text(said.getvalue() + usage, encoding="utf-8")
    return status
