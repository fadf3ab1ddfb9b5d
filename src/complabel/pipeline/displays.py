"""What the rules from records to tables ask of the plan, and which of their files are outdated."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from snakemake.io import ancient

from complabel.errors import ComplabelError
from complabel.experiments import staleness
from complabel.keys import key_of, package_digest
from complabel.pipeline.receipts import Display
from complabel.pipeline.wiring import RESULTS, Wildcards, Wiring, short_errors
from complabel.reproduction.contents import PAPER, Contents, choose_contents
from complabel.results.describe import table_of
from complabel.results.layout import Table, needs_data
from complabel.results.supplement import Supplement, plan_supplement
from complabel.results.writer import files_of, possible_files

COLLECTED = [f"results/tables/{name}" for name in ("cells.csv", "trials.csv", "cells.tex")]
PDF = "results/tables/tables.pdf"


class Displays:
    def __init__(self, wiring: Wiring, root: Path) -> None:
        self.wiring, self.workflow, self.config, self.root = wiring, wiring.workflow, wiring.config, root
        code = package_digest("reproduction/theory"), staleness.all_edits()
        self.theory = f"results/theory/{key_of([self.config.seed, *code])}.json"
        # The paper's tables are filed under their reading, and any other run under its experiments.
        self.reference_name = self.config.reading if self.config.run == PAPER else "-".join(self.config.run)
        if any(self.reference_name in names for names in self.config.report.model_dump().values()):
            self.reference_name = f"studies/{self.reference_name}"
        self._displays: dict[str, Display] = {}  # those that a rule has asked for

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
        from complabel.results.pdf import require_latex

        with short_errors():
            require_latex()
        return self.results_of(*self.config.run)

    def data_of(self, *names: str) -> list[str]:
        return sorted(
            {self.wiring.data_file(row.dataset) for name in names for row in self._table(name).rows}
        )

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

    # From records to tables and reports

    def records(self, wildcards: Wildcards) -> list[str]:
        return _records(self._table(wildcards.experiment))

    def curves(self, wildcards: Wildcards) -> list[str]:
        """List the export of any curves, so that they are there even if divergence stops the table."""
        keeps_curves = {"curves", "tensorboard"} & self.config.experiments[wildcards.experiment].details
        return [f"results/details/{wildcards.experiment}/index.json"] if keeps_curves else []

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
        data = self.data_of(name) if needs_data(self.config.experiments[name].keep) else []
        return [*self._details(name), *map(ancient, data)]

    def export_layout(self, wildcards: Wildcards) -> str:
        table, keep = self._table(wildcards.experiment), self.config.experiments[wildcards.experiment].keep
        data = {row.dataset: self.wiring.data_file(row.dataset) for row in table.rows}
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
        patterns = ("config/published/*.csv", "results/reference/**/*.json")
        return sorted(str(path) for pattern in patterns for path in self.root.glob(pattern))

    def built(self) -> list[str]:
        """Name the experiments whose tables this run was asked for."""
        return [name for name in self.collected if "collect" in self._displays]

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
                    table_of(self.wiring.plan, name)
                    yield name

    @property
    def _only_builds(self) -> bool:
        asked = self.workflow.dag_settings
        return bool(self.workflow.executor_plugin) and not (asked.forceall or asked.forcerun)

    def _table(self, name: str) -> Table:
        with short_errors():
            return table_of(self.wiring.plan, name)

    def _details(self, name: str) -> list[str]:
        """List the details of finished jobs. Any other job writes its details together with its record."""
        if not self.config.experiments[name].details or self.wiring.trains_afresh:
            return []
        return [
            f"results/{job.details}"
            for job in self.wiring.plan.jobs_of(name)
            if (RESULTS / job.record).exists()
        ]

    def _is_trained(self, name: str) -> bool:
        return all(Path(file).exists() for file in (*_records(self._table(name)), *self._details(name)))

    @cached_property
    def _supplement(self) -> Supplement:
        with short_errors():
            return plan_supplement(self.wiring.plan)

    @cached_property
    def _contents(self) -> Contents:
        with short_errors():
            studies = self.config.report.model_dump()
            return choose_contents(self.wiring.plan, self.config.run, studies, self.root)


def _records(table: Table) -> list[str]:
    return sorted({f"results/{record}" for cell in table.cells for record in cell.records})
