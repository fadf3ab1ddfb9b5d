"""What the rules ask of the plan: their inputs, their resources and their commands."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.settings.types import DeploymentMethod

from complabel.errors import ComplabelError
from complabel.experiments.config import read_config
from complabel.experiments.plan import Plan, checked_plan
from complabel.paper.theory.record import CODE as THEORY_CODE
from complabel.pipeline import paths
from complabel.pipeline.batches import Batches, JobBatch, Member
from complabel.pipeline.paths import PREPARED, RESULTS, modified
from complabel.report.contents import PAPER, Contents, choose_contents
from complabel.results.layout import Table
from complabel.results.tables.table_files import files_of
from complabel.util.digests import PACKAGE, TABLE_CODE, TRAINING_CODE, code_digest, key_of, text_digest
from complabel.util.files import write_text

SNAKEMAKE_MB = 400  # a cluster job holds up to two Snakemake processes beside the stage
_BEFORE_RECORDS = {"download", "prepare", "train"}  # forcing one of these rules trains again


@contextmanager
def short_errors() -> Iterator[None]:
    """Snakemake would bury the message in a traceback."""
    try:
        yield
    except ComplabelError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(1) from None


class Wiring:
    """Nothing is planned until a rule asks, because Snakemake's flags are unknown before."""

    def __init__(self, workflow: Any, raw_config: dict[str, Any], root: Path) -> None:
        self.workflow, self.raw_config, self.root = workflow, raw_config, root
        self.config, faults = read_config(raw_config)
        if faults.found:
            checked_plan(raw_config)  # raises them, with those that only planning finds
        self.on_cluster = workflow.resource_settings.nodes is not None
        self.stamp = f"{RESULTS}/stamps/collected/{key_of(self.config.run)}.stamp"
        self.theory = f"{RESULTS}/theory/{key_of([self.config.seed, code_digest(THEORY_CODE)])}.json"
        self._wanted: dict[str, dict[str, Any]] = {}  # the sources of the data files that this run needs
        self._summaries: dict[str, str] = {}

    @cached_property
    def is_forced(self) -> bool:
        asked = self.workflow.dag_settings
        with short_errors():
            for path in (path for path in asked.forcerun if path.endswith(".jsonl")):
                raise ComplabelError(f"to train the record {path} again, delete it")
        return (asked.forceall or not _BEFORE_RECORDS.isdisjoint(asked.forcerun)) and not self.workflow.touch

    @cached_property
    def plan(self) -> Plan:
        with short_errors():
            plan = checked_plan(self.raw_config, None if self.is_forced else Path(RESULTS))
        sys.stderr.writelines(f"note: {note}\n" for note in plan.notes())
        return plan

    @cached_property
    def batches(self) -> Batches:
        given = self.workflow.resource_settings
        return Batches(given.nodes or given.cores or 1, self.on_cluster, self.is_forced)

    # Inputs

    def data_of_run(self, wildcards: Any) -> list[str]:
        return self._data_of(*self.config.run)

    def data_of_batch(self, wildcards: Any) -> list[str]:
        batch = self._batch(wildcards)
        names = {member.job.spec.split.dataset for member in batch.members}
        return self._inputs(batch, map(self._data_path if batch.is_finished else self._want, sorted(names)))

    def kernels(self, wildcards: Any) -> list[str]:
        batch = self._batch(wildcards)
        uses_kernels = any(member.job.spec.engine != "torch" for member in batch.members)
        key = key_of(text_digest(("training/fused_engine",)))
        return self._inputs(batch, [paths.KERNELS.format(key=key)] if uses_kernels else [])

    def receipts(self, *tables: Table) -> list[str]:
        """Those of the batches that hold the tables' records."""
        with short_errors():
            packed = (
                self.batches.of(table.name, self.plan.jobs_of(table.name, table.reading)) for table in tables
            )
            return sorted({batch.receipt for batches in packed for batch in batches})

    def table(self, name: str) -> Table:
        with short_errors():
            return self.plan.table(name)

    def summary(self, name: str) -> str:
        if name not in self._summaries:
            key = key_of([asdict(self.table(name)), code_digest(TABLE_CODE)])
            self._summaries[name] = paths.SUMMARY.format(experiment=name, key=key)
        return self._summaries[name]

    def summaries(self, wildcards: Any) -> list[str]:
        return list(map(self.summary, self.config.run))

    def results_of(self, *names: str) -> list[str]:
        """With what they are made from: Snakemake would not miss that while the tables exist."""
        tables = list(map(self.table, names))
        files = [f"{RESULTS}/{path}" for table in tables for path in files_of(table)]
        files += [
            paths.DETAILS.format(experiment=name) for name in names if self.config.experiments[name].keep
        ]
        return [*files, *map(self.summary, names), *self.receipts(*tables)]

    def export_inputs(self, wildcards: Any) -> list[str]:
        name = wildcards.experiment
        data = self._data_of(name) if "splits" in self.config.experiments[name].keep else []
        return [self.summary(name), *map(ancient, data)]

    def tex_files(self, wildcards: Any) -> list[str]:
        """Say what to install before the tables are trained, not after."""
        from complabel.results.tables.pdf import require_latex

        with short_errors():
            require_latex()
        return self.results_of(*self.config.run)

    @cached_property
    def report_contents(self) -> Contents:
        with short_errors():
            return choose_contents(
                self.plan.table, self.config.run, self.config.report.model_dump(), self.root
            )

    def report_inputs(self, wildcards: Any) -> list[str]:
        """Records, not summaries: an experiment keeps the summary of only one reading at a time."""
        contents = self.report_contents
        receipts = self.receipts(*(table for tables in contents.parts.values() for table in tables))
        return [*receipts, self.theory] if contents.compares else receipts

    def reference_folder(self) -> str:
        """The paper's tables are filed under their reading, and any other run under its experiments."""
        is_paper = self.config.run == PAPER
        return f"{RESULTS}/reference/{self.config.reading if is_paper else '-'.join(self.config.run)}"

    def rule_name(self, name: str) -> str:
        """An experiment is a target too, and keeps its name. No experiment's starts with an underscore."""
        return f"_{name}" if name in self.config.experiments else name

    # Resources

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        largest = max((member.memory_mb for member in self._batch(wildcards).members), default=0)
        return (largest + SNAKEMAKE_MB) * attempt

    def minutes(self, wildcards: Any, attempt: int) -> int:
        """Twice the estimate, and time to start on a busy file system."""
        return math.ceil(2 * self._batch(wildcards).seconds / 60 + 5) * attempt

    def longest_first(self, wildcards: Any) -> int:
        return min(round(self._batch(wildcards).seconds), 10**6)

    # Commands

    def command(self, stage: str, **arguments: Any) -> list[str]:
        """Arguments travel in a file, so that nothing a user wrote reaches a shell."""
        path = Path(paths.STATE, "arguments", f"{stage.partition(':')[2]}-{key_of(arguments)}.json")
        if self.workflow.executor_plugin and not self.workflow.dryrun:
            with short_errors():
                write_text(path, json.dumps(arguments))
        in_conda = DeploymentMethod.CONDA in self.workflow.deployment_settings.deployment_method
        python = "python" if in_conda else sys.executable
        return [python, str(self.root / "workflow/scripts/stage.py"), str(PACKAGE), stage, str(path)]

    def download_command(self, wildcards: Any, output: Any) -> list[str]:
        source = self.plan.data(wildcards.dataset).source
        others = {path: other for path, other in self._wanted.items() if path != output[0]}
        return self.command(
            "training:download", output=output[0], source=source, others=others, **self._access
        )

    def prepare_command(self, wildcards: Any, output: Any) -> list[str]:
        batch = self._batch(wildcards)
        members = [] if batch.is_finished else batch.members  # no rerun trigger may cost a finished record
        sources = {self._data_path(each.job.spec.split.dataset): each.job.data.source for each in members}
        code = [text_digest(TRAINING_CODE), code_digest(TRAINING_CODE)]
        order = {"code": code, "jobs": [self._ordered(member, code[1]) for member in members]}
        return self.command(
            "training:prepare", output=output[0], order=order, sources=sources, **self._access
        )

    def export_command(self, wildcards: Any, output: Any) -> list[str]:
        table, keep = self.table(wildcards.experiment), self.config.experiments[wildcards.experiment].keep
        data = {
            row.dataset: (self._data_path(row.dataset), self.plan.data(row.dataset).source)
            for row in table.rows
        }
        return self.command(
            "table:export", output=output[0], table=asdict(table), keep=keep, data=data, **self._access
        )

    def _ordered(self, member: Member, code: str) -> dict[str, Any]:
        spec = member.job.spec.to_json()
        rows = key_of([code, spec["split"]])
        return {
            "spec": spec,
            "data": self._data_path(member.job.spec.split.dataset),
            "rows": f"{PREPARED}/{rows}.npz",
            "labels": f"{PREPARED}/{rows}-{key_of([spec['ordinary'], spec['label_model']])}.npz",
            "record": member.record,
            "details": member.details,
            "seen": member.seen,
            "reuse": not self.is_forced,
        }

    @property
    def _access(self) -> dict[str, Any]:
        return {"mirror": self.config.mirror, "limits": self.config.limits.model_dump()}

    def _batch(self, wildcards: Any) -> JobBatch:
        """A cluster job parses the workflow anew and packs nothing: its order tells it all."""
        return self.batches.named.get(wildcards.batch) or JobBatch(wildcards.batch, is_finished=True)

    def _inputs(self, batch: JobBatch, files: Any) -> list[str]:
        """A finished batch must not run again because a file is newer, or is made anew for another batch."""
        return [ancient(path) for path in files if modified(path)] if batch.is_finished else list(files)

    def _data_path(self, dataset: str) -> str:
        return paths.data_path(dataset, self.plan.data(dataset).identity)

    def _data_of(self, *names: str) -> list[str]:
        return sorted({self._want(row.dataset) for name in names for row in self.table(name).rows})

    def _want(self, dataset: str) -> str:
        with short_errors():
            self._wanted[self._data_path(dataset)] = self.plan.data(dataset).source
        return self._data_path(dataset)
