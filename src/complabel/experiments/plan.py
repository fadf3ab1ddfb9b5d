"""The tables and training jobs that a configuration asks for. Planning loads neither torch nor numba."""

from dataclasses import dataclass

from complabel.experiments.describe import describe_table
from complabel.experiments.resolve import Data, describe_data, job_specs
from complabel.experiments.schema import Config
from complabel.experiments.specs import JobSpec
from complabel.results.layout import Cell, Table


@dataclass(frozen=True)
class Job:
    """What one record holds: some trials of one cell, with every weight decay."""

    key: str
    spec: JobSpec
    data: Data

    @property
    def record(self) -> str:
        """Its path in a results folder."""
        recipe = self.spec.recipe
        words = ("own" if ":" in word else word for word in (recipe.risk, recipe.loss) if word)
        return f"runs/{self.spec.split.dataset}/{'-'.join(words)}-{self.key}.jsonl"


class Plan:
    """Experiments are planned when first asked for, so that those not in use cost nothing."""

    def __init__(self, config: Config) -> None:
        self.config = config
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

    def _plan_table(self, name: str, reading: str) -> Table:
        experiment, cells, specs = self.config.experiments[name], [], []
        for row, setting in enumerate(experiment.settings):
            data = self.data(setting.dataset)
            for column, method in enumerate(experiment.methods):
                specs.append(list(job_specs(self.config, name, reading, row, method, data)))
                jobs = [Job(spec.key, spec, data) for spec in specs[-1]]
                self.jobs |= {job.key: job for job in jobs}
                cells.append(Cell(row, column, {job.record: job.key for job in jobs}))
        data_of_rows = [self.data(setting.dataset) for setting in experiment.settings]
        return describe_table(self.config, name, reading, data_of_rows, cells, specs)
