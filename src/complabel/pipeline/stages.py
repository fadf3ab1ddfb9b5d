"""Running one stage from the file of arguments that the Snakefile wrote for it."""

import importlib
import json
import os
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from complabel.errors import ComplabelError
from complabel.util.digests import TRAINING_CODE, code_digest, text_digest
from complabel.util.environment import peak_memory_mb

_MODULES = {
    **dict.fromkeys(["download", "split", "draw_labels", "compile_kernels", "train"], "training_stages"),
    **dict.fromkeys(["aggregate", "write_tables", "collect", "compile_pdf"], "table_stages"),
    **dict.fromkeys(["reference_tables", "save_reference"], "table_stages"),
    **dict.fromkeys(["measure_theory", "draw_figure", "report"], "report_stages"),
    **dict.fromkeys(["reference_report", "reference_docs"], "report_stages"),
}


def run_stage(stage: str, arguments: str, log: str) -> int:
    """Returns the exit status. An error goes to both the terminal and the log."""
    # Snakemake supplies the parallelism, and a sum's rounding must not depend on the core count.
    for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    started, failure = time.perf_counter(), ""
    try:
        module = importlib.import_module(f"complabel.pipeline.{_MODULES[stage]}")
        keywords = json.loads(Path(arguments).read_text(encoding="utf-8"))
        if "planned_code" in keywords:
            _require_code(*keywords.pop("planned_code"))
        getattr(module, stage)(**keywords)
    except (ComplabelError, OSError) as error:
        failure = f"error: {error}\n"
    except Exception:
        failure = traceback.format_exc()
    sys.stderr.write(failure)
    with suppress(OSError):  # on a full disk, the message above matters more
        usage = f"{time.perf_counter() - started:.2f} s, peak memory {peak_memory_mb():.0f} MB\n"
        Path(log).write_text(failure + usage, encoding="utf-8")
    return 1 if failure else 0


def _require_code(text: str, code: str) -> None:
    """New training code must not write under the keys of the old."""
    if text != text_digest(TRAINING_CODE) and code != code_digest(TRAINING_CODE):
        raise ComplabelError("the training code changed during this run; run the same command again")
