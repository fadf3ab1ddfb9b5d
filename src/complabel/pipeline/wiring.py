"""What the rules ask of the plan: their inputs, their resources and their commands."""

import json
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from complabel.errors import ComplabelError
from complabel.experiments.config import check_config
from complabel.experiments.plan import Plan
from complabel.pipeline.steps import RESULTS, Step, Steps
from complabel.report.contents import PAPER
from complabel.util.digests import KEY_LENGTH, PACKAGE, TRAINING_CODE, code_digest, key_of, text_digest
from complabel.util.files import write_text

STATE = Path(".snakemake")
KEY_PATTERN = f"[0-9a-f]{{{KEY_LENGTH}}}"
SNAKEMAKE_MB = 400  # a cluster job holds up to two Snakemake processes beside the stage


@contextmanager
def short_errors() -> Iterator[None]:
    """Snakemake would bury the message in a traceback."""
    try:
        yield
    except ComplabelError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(1) from None


class Wiring:
    def __init__(self, raw_config: Mapping[str, Any], root: Path, in_conda: bool) -> None:
        self.config = check_config(raw_config)
        self.plan = Plan(self.config)
        self.steps = Steps(self.plan)
        self.root = root
        self.code = [text_digest(TRAINING_CODE), code_digest(TRAINING_CODE)]
        self.python = "python" if in_conda else sys.executable
        self.summaries = [self.steps.summary(name) for name in self.config.run]
        self.stamp = f"{RESULTS}/stamps/collected/{key_of(self.summaries)}.stamp"

    def unfinished_keys(self) -> str:
        """The keys that the train rule may take. With no rule, a finished record cannot be rebuilt.

        Otherwise fetching deleted data for one new cell would retrain every cell on that data.
        """
        finished = sorted(path.stem[-KEY_LENGTH:] for path in Path(RESULTS).glob("runs/*/*.jsonl"))
        return "".join(f"(?!{key})" for key in finished if key.isalnum()) + KEY_PATTERN

    def job(self, wildcards: Any) -> Step:
        with short_errors():
            return self.steps.step(wildcards.key)

    def inputs(self, wildcards: Any) -> dict[str, Any]:
        return self.job(wildcards).inputs

    def summary(self, name: str) -> str:
        with short_errors():
            return self.steps.summary(name)

    def results_of(self, *names: str) -> list[str]:
        """The records too, or a deleted one would go unnoticed while its table is current."""
        with short_errors():
            records = [record for name in names for record in self.steps.records(name)]
        tables = [f"{RESULTS}/tables/{name}.{kind}" for name in names for kind in ("tex", "md", "csv")]
        figures = [f"{RESULTS}/figures/{name}.png" for name in names if self.config.experiments[name].figure]
        return tables + figures + records

    def checked_for_latex(self, files: list[str]) -> list[str]:
        """Say what to install before the tables are trained, not after."""
        from complabel.results.tables.pdf import require_latex

        with short_errors():
            require_latex()
        return files

    def downloads(self) -> list[str]:
        settings = (setting for name in self.config.run for setting in self.config.experiments[name].settings)
        return sorted({self.steps.download(setting.dataset) for setting in settings})

    def reference_folder(self) -> str:
        """The paper's tables are filed under their reading, and any other run under its experiments."""
        is_paper = self.config.run == PAPER
        return f"{RESULTS}/reference/{self.config.reading if is_paper else '-'.join(self.config.run)}"

    def training_jobs(self) -> list[Step]:
        records = {record for name in self.config.run for record in self.steps.records(name)}
        return [job for job in self.steps.steps.values() if job.output in records]

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        return (self.job(wildcards).memory_mb + SNAKEMAKE_MB) * attempt

    def minutes(self, wildcards: Any, attempt: int) -> int:
        """Twice the estimate, and time to start on a busy file system."""
        return math.ceil(2 * self.job(wildcards).seconds / 60 + 2) * attempt

    def longest_first(self, wildcards: Any) -> int:
        return min(round(self.job(wildcards).seconds), 10**6)

    def command(self, stage: str, **arguments: Any) -> list[str]:
        """Arguments travel in a file, so that nothing a user wrote reaches a shell."""
        path = STATE / "arguments" / f"{stage}-{key_of(arguments)}.json"
        text = json.dumps(arguments)
        with short_errors():
            if not path.exists() or path.read_text(encoding="utf-8") != text:
                write_text(path, text)
        return [self.python, str(self.root / "workflow/scripts/stage.py"), str(PACKAGE), stage, str(path)]

    def planned_command(self, stage: str) -> Callable[[Any], list[str]]:
        def command(wildcards: Any) -> list[str]:
            job = self.job(wildcards)
            files = {name: path for name, path in job.inputs.items() if name not in ("records", "kernels")}
            guard = {"planned_code": self.code} if "spec" in job.arguments else {}
            return self.command(stage, output=job.output, **files, **job.arguments, **guard)

        return command
