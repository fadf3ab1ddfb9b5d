"""What the rules ask of the plan: their inputs, their parameters and their resources."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import IOFile, ancient
from snakemake.settings.enums import RerunTrigger

from complabel.config.checks import check_config
from complabel.errors import ComplabelError
from complabel.experiments import costs, staleness
from complabel.experiments.plan import Job, Plan
from complabel.keys import key_of, package_digest
from complabel.pipeline.receipts import Display
from complabel.reproduction.contents import PAPER, Contents, choose_contents
from complabel.results.describe import check_tables, table_of
from complabel.results.layout import Table
from complabel.results.supplement import Supplement, plan_supplement
from complabel.results.tables.table_files import files_of, possible_files

Wildcards = Any
RESULTS = Path("results")
SNAKEMAKE_MB = 400  # a cluster job holds up to two Snakemake processes beside the stage
SHORT_SECONDS = 300  # jobs below this share a submission
COLLECTED = [f"results/tables/{name}" for name in ("cells.csv", "trials.csv", "cells.tex")]
PDF = "results/tables/tables.pdf"
LONGEST = 10**6  # the highest priority of a training job
MOST_MINUTES = 240  # for a job with checkpoints; a request above a partition's limit would never start


@contextmanager
def short_errors() -> Iterator[None]:
    """Stop with a fault's message alone, which Snakemake would bury in a traceback."""
    try:
        yield
    except ComplabelError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(1) from None


class Wiring:
    """Answers the rules. Nothing is planned until one asks, because Snakemake's flags are unknown before."""

    def __init__(self, workflow: Any, raw_config: dict[str, Any], root: Path) -> None:
        self.workflow, self.raw_config, self.root = workflow, raw_config, root
        self.config = check_config(raw_config)
        self.theory = (
            f"results/theory/{key_of([self.config.seed, package_digest('paper'), self._edits()])}.json"
        )
        self.forced: set[Path] = set()  # the outputs of `train` that Snakemake was told to make again
        self._displays: dict[str, Display] = {}  # those that a rule has asked for
        # The paper's tables are filed under their reading, and any other run under its experiments.
        self.reference_name = self.config.reading if self.config.run == PAPER else "-".join(self.config.run)

    @cached_property
    def plan(self) -> Plan:
        with short_errors():
            plan = Plan(self.config, None if self._trains_afresh else RESULTS)
            check_tables(plan)
        if self.workflow.is_main_process:
            sys.stderr.writelines(f"note: {note}\n" for note in plan.notes())
        return plan

    # Targets

    def results_of(self, *names: str) -> list[str]:
        """List the experiments' files. Snakemake would not miss a record or a summary unless it is listed."""
        files = []
        for name in names:
            files += [f"results/{path}" for path in files_of(self._table(name))]
            files += [f"results/summaries/{name}.json", *_records(self._table(name)), *self._details(name)]
            if self.config.experiments[name].keep:
                files.append(f"results/details/{name}/index.json")
        return files

    def targets(self, *names: str) -> list[str]:
        """List these experiments' files, and the tables of any others that are there and can be renewed."""
        others = [name for name in self._on_show() if self._only_builds and self._is_trained(name)]
        return [
            *self.results_of(*names),
            *(f"results/{path}" for name in others for path in files_of(self._table(name))),
        ]

    def results_for_latex(self, wildcards: Wildcards) -> list[str]:
        """List the files of `run`, having checked for LaTeX before anything is trained."""
        from complabel.results.tables.pdf import require_latex

        with short_errors():
            require_latex()
        return self.results_of(*self.config.run)

    def data_of(self, *names: str) -> list[str]:
        return sorted({self._data_file(row.dataset) for name in names for row in self._table(name).rows})

    @cached_property
    def collected(self) -> list[str]:
        """The experiments in cells.csv: those of `run`, and those that are built by name.

        When only named ones are built, the rest of `run` is neither trained, forced nor deleted for this.
        """
        asked, run = self.workflow.dag_settings, self.config.run
        named = [name for name in self.config.experiments if name in asked.targets]
        if named and "all" not in asked.targets:
            run = [name for name in run if name in named or (self._only_builds and self._is_trained(name))]
        return list(dict.fromkeys([*run, *named]))

    # From download to train

    def keyed(self, pattern: str) -> Callable[[Wildcards], list[str]]:
        """Make an input function that fills `pattern` with the keys of the wildcards' job."""
        return lambda wildcards: self._dated([pattern.format_map(self._job(wildcards).names)])

    def needed(self, pattern: str) -> Callable[[Wildcards], list[str]]:
        """Like `keyed`, for the inputs of `train`."""
        return lambda wildcards: self._for_training(wildcards, self.keyed(pattern)(wildcards))

    def rows_for_own_draw(self, wildcards: Wildcards) -> list[str]:
        rows = self.keyed("results/prepared/{dataset}/{rows_key}.rows.npz")
        return rows(wildcards) if self._job(wildcards).spec.label_model.draw else []

    def classes_for_oracle(self, wildcards: Wildcards) -> list[str]:
        classes = self.needed("results/prepared/{dataset}/{rows_key}.classes.npz")
        return classes(wildcards) if self._job(wildcards).spec.recipe.needs_truth else []

    def kernels(self, wildcards: Wildcards) -> list[str]:
        compiled = f"results/kernels/{package_digest('training/fused_engine')}.compiled"
        is_compiled = self._job(wildcards).spec.engine in ("fused", "hybrid")
        return self._for_training(wildcards, [ancient(compiled)] if is_compiled else [])

    def earlier_runs(self, wildcards: Wildcards) -> list[str]:
        """List the files that hold runs of this job already: its details, or records with other decays."""
        job = self._job(wildcards)
        if wildcards.kind != "jsonl":
            return []
        if job.details:
            return self._for_training(wildcards, self._dated([f"results/{job.details}"]))
        # A cluster job cannot tell whether it was forced, which for users' code can change the numbers.
        may_be_forced = job.spec.recipe.user_code and not self.workflow.is_main_process
        if (RESULTS / job.record).exists() or may_be_forced:
            return []
        return [ancient(f"results/{other.record}") for other in self.plan.with_other_decays(job)]

    def source(self, wildcards: Wildcards) -> str:
        with short_errors():
            data = self.plan.data(wildcards.dataset)
            if data.key != wildcards.data_key:
                raise ComplabelError(f"the file of {wildcards.dataset} is {self._data_file(data.name)}")
        return json.dumps(
            {"source": data.source, "origin": data.origin, "limits": self.config.limits.model_dump()}
        )

    def split(self, wildcards: Wildcards) -> str:
        return json.dumps(self._job(wildcards).rows_spec)

    def draw(self, wildcards: Wildcards) -> str:
        return json.dumps({**self._job(wildcards).labels_spec, "reads": self.config.reads})

    def spec(self, wildcards: Wildcards, resources: Any) -> str:
        card = self.config.device.partition(":")[2]
        place = {
            "card": int(card) if card else None,
            "minutes": None if self.workflow.is_main_process else resources.runtime,
        }
        return json.dumps({"spec": self._job(wildcards).spec.to_json(), "reads": self.config.reads, **place})

    def memory_mb(self, wildcards: Wildcards, attempt: int) -> int:
        stated = self._job(wildcards).requests.mem_mb
        return stated or (self._cost(wildcards).memory_mb + SNAKEMAKE_MB) * attempt

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        """Ask for twice the estimate, and time to start on a busy file system."""
        job, needed = self._job(wildcards), math.ceil(2 * self._cost(wildcards).seconds / 60 + 3) * attempt
        return job.requests.runtime or (min(needed, MOST_MINUTES) if job.spec.engine == "plain" else needed)

    def uses_gpu(self, wildcards: Wildcards) -> bool:
        return self._job(wildcards).spec.device == "cuda"

    def longest_first(self, wildcards: Wildcards) -> int:
        return min(round(10 * self._cost(wildcards).seconds), LONGEST)

    def after_training(self, wildcards: Wildcards) -> int:
        """Split rows only when no training is ready, so that few temporary files and jobs wait at a time."""
        return self.longest_first(wildcards) - LONGEST - 1

    def group(self, wildcards: Wildcards) -> str | None:
        """Name the group of short jobs. Users' code stays out: its time is unknown, and it may fail."""
        job = self._job(wildcards)
        is_short = self._cost(wildcards).seconds < SHORT_SECONDS and not job.requests.runtime
        # With several cores, a group would ask for a GPU for each, and train on the first.
        sums_gpus = self.uses_gpu(wildcards) and self.workflow.resource_settings.cores != 1
        return "short" if is_short and not (job.spec.recipe.user_code or sums_gpus) else None

    # From records to tables and reports

    def records(self, wildcards: Wildcards) -> list[str]:
        return _records(self._table(wildcards.experiment))

    def curves(self, wildcards: Wildcards) -> list[str]:
        """List the export of any curves, so that they are there even if divergence stops the table."""
        keeps_curves = "curves" in self.config.experiments[wildcards.experiment].keep
        return [ancient(f"results/details/{wildcards.experiment}/index.json")] if keeps_curves else []

    def table_layout(self, wildcards: Wildcards) -> str:
        return self._layout(self._table_display(wildcards.experiment))

    def collect_layout(self, wildcards: Wildcards) -> str:
        summaries = [f"results/summaries/{name}.json" for name in self.collected]
        return self._layout(Display("collect", self._keys_of(self.collected), summaries, COLLECTED))

    def pdf_layout(self, wildcards: Wildcards) -> str:
        tables = [f"results/tables/{name}.tex" for name in self.config.run]
        return self._layout(Display("pdf", self._keys_of(self.config.run), tables, [PDF]))

    def kept(self, wildcards: Wildcards) -> list[str]:
        """List what an export reads beside the records."""
        name = wildcards.experiment
        data = self.data_of(name) if "splits" in self.config.experiments[name].keep else []
        return [*self._details(name), *map(ancient, data)]

    def export_layout(self, wildcards: Wildcards) -> str:
        table, keep = self._table(wildcards.experiment), self.config.experiments[wildcards.experiment].keep
        data = {row.dataset: self._data_file(row.dataset) for row in table.rows}
        content = {"table": asdict(table), "keep": keep, "data": data}
        folder = f"results/details/{table.name}"
        return self._layout(
            Display(f"details/{table.name}", content, _records(table), [folder, f"{folder}/index.json"])
        )

    def packed_files(self, wildcards: Wildcards) -> list[str]:
        """List the user's files for the supplement, and the tables that it must be able to rebuild."""
        return [*self._supplement.files.values(), *self.results_of(*self.config.run)]

    def supplement_layout(self, wildcards: Wildcards) -> str:
        sources = self.packed_files(wildcards)
        return self._layout(
            Display("supplement", asdict(self._supplement), sources, ["results/supplement.zip"])
        )

    def report_inputs(self, wildcards: Wildcards) -> list[str]:
        """List records, not summaries: an experiment keeps the summary of only one reading at a time."""
        records = [f"results/{record}" for record in self._contents.records()]
        return [*records, self.theory, *self.committed()] if self._contents.compares else records

    def report_layout(self, wildcards: Wildcards) -> str:
        content, sources = {"contents": asdict(self._contents)}, self.report_inputs(wildcards)
        return self._layout(Display("report", content, sources, ["results/report/index.html"]))

    def studies_layout(self, wildcards: Wildcards) -> str:
        content, page = {"studies": self.config.report.model_dump()}, "results/reference_report/index.html"
        return self._layout(Display("studies", content, self.committed(), [page]))

    def committed(self, wildcards: Wildcards = None) -> list[str]:
        """List the published numbers, and the manifests that name the committed records."""
        patterns = ("config/published/*.csv", "results/reference/*/*.json")
        return sorted(str(path) for pattern in patterns for path in self.root.glob(pattern))

    def close(self, started: int, has_failed: bool) -> list[Path]:
        """Write the receipts of a run, and list the files in results/ that show another configuration."""
        if self.workflow.touch or not self._displays:
            return []
        outdated = []
        for display in self._displays.values():
            outdated += (of_display := display.outdated(started))
            display.write_receipt(but=of_display)
        if has_failed or not any(name.startswith("tables/") for name in self._displays):
            return []
        for name in (name for name in self._on_show() if f"tables/{name}" not in self._displays):
            outdated += self._table_display(name).outdated(started)
        if outdated:  # and so is whatever gathers those tables
            shared = {"collect": COLLECTED, "pdf": [PDF]}
            outdated += [Path(file) for name in shared.keys() - self._displays for file in shared[name]]
        return [file for file in outdated if file.exists()]

    def _layout(self, display: Display) -> str:
        with short_errors():
            return self._displays.setdefault(display.name, display).layout

    def _table_display(self, name: str) -> Display:
        table, files = self._table(name), [f"results/{path}" for path in possible_files(name)]
        return Display(f"tables/{name}", {"table": asdict(table)}, _records(table), files)

    def _keys_of(self, names: list[str]) -> dict[str, object]:
        """So that what gathers some tables is renewed whenever one of them is."""
        return {"tables": [[name, self._table_display(name).key] for name in names]}

    def _on_show(self) -> Iterator[str]:
        """Name the experiments that have files in results/, and that can be planned."""
        for name in self.config.experiments:
            if any((RESULTS / path).exists() for path in possible_files(name)):
                with suppress(ComplabelError):
                    table_of(self.plan, name)
                    yield name

    # What Snakemake was asked for

    @property
    def _only_builds(self) -> bool:
        asked = self.workflow.dag_settings
        return bool(self.workflow.executor_plugin) and not (asked.forceall or asked.forcerun)

    @cached_property
    def _trains_afresh(self) -> bool:
        """Whether `train`, or a rule before it, is forced."""
        asked = self.workflow.dag_settings
        rules = "download", "prepare", "draw_labels", "train"
        return (asked.forceall or any(rule in asked.forcerun for rule in rules)) and not self.workflow.touch

    def _dated(self, files: Iterable[str]) -> list[str]:
        """Mark keyed files as ancient, since their times mean nothing, unless forcing has to pass through."""
        return list(files if self._trains_afresh else map(ancient, files))

    def _for_training(self, wildcards: Wildcards, files: list[str]) -> list[str]:
        """Leave out the missing inputs of a finished job.

        Rows are temporary. When they are made again for a new job, Snakemake would otherwise train every
        finished job that lists them.
        """
        asked, job = self.workflow.dag_settings, self._job(wildcards)
        output = (RESULTS / job.record).with_suffix(f".{wildcards.kind}")
        forced = [*asked.forcerun, *(asked.targets if asked.forcetargets else ())]
        is_forced = self._trains_afresh or any(Path(each).resolve() == output.resolve() for each in forced)
        if is_forced and not self.workflow.touch:
            self.forced.add(output)
        if is_forced or not output.exists() or not self.workflow.is_main_process:
            return files
        if set(asked.rerun_triggers) != {RerunTrigger.MTIME} or not self._ignores_incomplete:
            # Another profile has replaced ours. Without its metadata, no trigger can remove the record.
            self.workflow.persistence.cleanup_metadata(
                IOFile(str(output), rule=self.workflow.get_rule("train"))
            )
        return [file for file in files if Path(file).exists()]

    @property
    def _ignores_incomplete(self) -> bool:
        settings = self.workflow.execution_settings
        return settings is None or (
            settings.ignore_incomplete and not self.workflow.dag_settings.force_incomplete
        )

    def _edits(self) -> object:
        with short_errors():
            return staleness.all_edits()

    # What the plan says

    def _job(self, wildcards: Wildcards) -> Job:
        key = wildcards.get("key") or wildcards.get("labels_key") or wildcards.rows_key
        with short_errors():
            job = self.plan.find(wildcards.dataset, key)
            if wildcards.get("method", job.method) != job.method:
                raise ComplabelError(f"the record with the key {key} is results/{job.record}")
        return job

    def _cost(self, wildcards: Wildcards) -> costs.Cost:
        job = self._job(wildcards)
        return costs.estimate(job.spec, job.data.facts)

    def _table(self, name: str) -> Table:
        with short_errors():
            return table_of(self.plan, name)

    def _details(self, name: str) -> list[str]:
        if not self.config.experiments[name].keeps_details:
            return []
        return [f"results/{job.details}" for job in self.plan.jobs_of(name)]

    def _data_file(self, dataset: str) -> str:
        return f"results/{self.plan.data(dataset).file}"

    def _is_trained(self, name: str) -> bool:
        return all(Path(file).exists() for file in (*_records(self._table(name)), *self._details(name)))

    @cached_property
    def _supplement(self) -> Supplement:
        with short_errors():
            return plan_supplement(self.plan)

    @cached_property
    def _contents(self) -> Contents:
        with short_errors():
            studies = self.config.report.model_dump()
            return choose_contents(self.plan, self.config.run, studies, self.root)


def _records(table: Table) -> list[str]:
    return sorted({f"results/{record}" for cell in table.cells for record in cell.records})
