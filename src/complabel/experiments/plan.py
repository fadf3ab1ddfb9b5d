"""The tables and training jobs that a configuration asks for. Planning loads neither torch nor numba."""

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from complabel.data.catalogue import Facts
from complabel.experiments import numerics
from complabel.experiments.config import read_config
from complabel.experiments.describe import describe_table
from complabel.experiments.faults import ConfigError, faults_under
from complabel.experiments.resolve import Data, describe_data, job_specs
from complabel.experiments.schema import Config, Setting
from complabel.experiments.specs import JobSpec
from complabel.results.layout import Cell, Table
from complabel.results.records import details_path
from complabel.util.digests import user_code_digest


@dataclass(frozen=True)
class Job:
    """What one record holds: some trials of one cell, with every weight decay."""

    key: str
    spec: JobSpec
    data: Data
    keeps_details: bool = False

    @property
    def details(self) -> str | None:
        """The path of the file beside the record, if an experiment keeps curves, predictions or weights."""
        return details_path(self.record) if self.keeps_details else None

    @property
    def record(self) -> str:
        """Its path in a results folder."""
        recipe = self.spec.recipe
        words = ("own" if ":" in word else word for word in (recipe.risk, recipe.loss) if word)
        return f"runs/{self.spec.split.dataset}/{'-'.join(words)}-{self.key}.jsonl"


class Plan:
    """Experiments are planned when first asked for, so that those not in use cost nothing."""

    def __init__(self, config: Config, results: Path | None = None) -> None:
        """Records in `results` that an earlier version of the numerics made are kept, where they will do."""
        self.config, self.results = config, results
        self.jobs: dict[str, Job] = {}
        self._data: dict[str, Data] = {}
        self._tables: dict[tuple[str, str], Table] = {}

    def table(self, name: str, reading: str | None = None) -> Table:
        reading = self.config.experiments[name].reading or reading or self.config.reading
        if (name, reading) not in self._tables:
            self._tables[name, reading] = self._plan_table(name, reading)
        return self._tables[name, reading]

    def jobs_of(self, name: str, reading: str | None = None) -> list[Job]:
        return [self.jobs[key] for cell in self.table(name, reading).cells for key in cell.records.values()]

    def data(self, dataset: str) -> Data:
        if dataset not in self._data:
            self._data[dataset] = describe_data(self.config, dataset)
        return self._data[dataset]

    def notes(self) -> list[str]:
        """What a user should know of their own data in `run`, such as classes that a table leaves out."""
        notes = []
        for name in self.config.run:
            for index, setting in enumerate(self.config.experiments[name].settings):
                if setting.dataset in self.config.datasets and (facts := self.data(setting.dataset).facts):
                    notes += [f"datasets.{setting.dataset}: {note}" for note in facts.notes]
                    path = f"experiments.{name}.settings[{index}]"
                    notes += [f"{path}: {note}" for note in _missing_classes(setting, facts)]
        return list(dict.fromkeys(notes))

    def _plan_table(self, name: str, reading: str) -> Table:
        experiment, cells, specs = self.config.experiments[name], [], []
        keeps_details = bool({*experiment.keep} - {"splits"})
        for row, (column, method) in product(range(len(experiment.settings)), enumerate(experiment.methods)):
            data, jobs, searched = self.data(experiment.settings[row].dataset), {}, {}
            for spec, values in job_specs(self.config, name, reading, row, method, data):
                job = self._add(spec, data, keeps_details)
                if job.record not in jobs:  # a value that cannot act gives the job of another
                    jobs[job.record], searched[job.record] = job, values
            is_search = any(searched.values()) or len({job.spec.recipe for job in jobs.values()}) > 1
            records = {record: job.key for record, job in jobs.items()}
            cells.append(Cell(row, column, records, searched if is_search else {}))
            specs.append([job.spec for job in jobs.values()])
            with faults_under(f"experiments.{name}"):
                expected = sum(map(len, specs[: len(experiment.methods)])) * len(experiment.settings)
                self.config.limits.check("jobs", expected, f"it has {expected:,} jobs or more")
        data_of_rows = [self.data(setting.dataset) for setting in experiment.settings]
        return describe_table(self.config, name, reading, data_of_rows, cells, specs)

    def _add(self, spec: JobSpec, data: Data, keeps_details: bool) -> Job:
        newest, *earlier = (Job(each.key, each, data) for each in numerics.versions(spec, data.facts))
        job = newest
        # Details come from training again, which must give the record's own numbers.
        if earlier and self.results and not keeps_details:
            job = next((each for each in (newest, *earlier) if (self.results / each.record).exists()), newest)
        if keeps_details or job.key not in self.jobs:
            self.jobs[job.key] = replace(job, keeps_details=keeps_details)
        return job


def _missing_classes(setting: Setting, facts: Facts) -> Iterator[str]:
    used = setting.classes or list(facts.train_counts)
    if left_out := [name for name in facts.train_counts if name not in used]:
        yield f"It leaves out these classes of {setting.dataset}: {_listed(left_out)}."
    rows = {name: facts.train_counts.get(name, 0) + (facts.test_counts or {}).get(name, 0) for name in used}
    if rare := [
        name for name, count in rows.items() if setting.test_share and count * setting.test_share < 3
    ]:
        yield f"These classes are so small that a trial may test none of their rows: {_listed(rare)}."


def _listed(names: list[str]) -> str:
    return textwrap.shorten(", ".join(names), 200)


def checked_plan(raw: Mapping[str, Any], results: Path | None = None) -> Plan:
    """With the experiments in `run` planned, or an error that lists every fault of the configuration."""
    config, faults = read_config(raw)
    plan = Plan(config, results)
    if not faults.found:
        try:
            for name in config.run:
                plan.table(name)
            return plan
        except ConfigError as fault:
            faults.add(fault)
    for name in (name for name in config.experiments if name in config.run):
        experiment = config.experiments[name]
        for method, key in product(experiment.methods, ("risk", "loss")):
            if ":" in (own := getattr(config.methods.get(method), key, None) or ""):
                with faults.collecting(), faults_under(f"methods.{method}.{key}"):
                    user_code_digest([own])  # even if no setting can be planned
        for (row, setting), method in product(enumerate(experiment.settings), experiment.methods):
            if (setting.trials or experiment.trials) > config.limits.trials:
                continue
            # A name that refers to nothing is among the faults already.
            with faults.collecting(), suppress(KeyError):
                reading, data = experiment.reading or config.reading, plan.data(setting.dataset)
                next(job_specs(config, name, reading, row, method, data))
    faults.raise_any()
    return plan
