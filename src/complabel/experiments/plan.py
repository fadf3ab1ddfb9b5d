"""The jobs that a configuration asks for. The Snakefile imports this, so it loads neither torch nor numba."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from complabel.cells.specs import CellSpec
from complabel.digests import TABLE_CODE, code_digest, key_of
from complabel.errors import ComplabelError
from complabel.experiments import costs, label_models
from complabel.experiments.captions import departures
from complabel.experiments.config import require_distinct
from complabel.experiments.resolve import Data, cell_specs, describe_data
from complabel.experiments.schema import Config, Experiment, Setting
from complabel.layout import Cell, Column, Row, Table
from complabel.records import FORMAT

RESULTS = "results"
# Patterns of the files that have a key, shared with the rules.
DATA = RESULTS + "/data/{dataset}-{key}.npz"
SPLIT = RESULTS + "/splits/{dataset}/{key}.npz"
TRUTH = RESULTS + "/splits/{dataset}/{key}.truth.npz"
LABELS = RESULTS + "/labels/{dataset}/{key}.npz"
KERNELS = RESULTS + "/kernels/{key}.compiled"
RECORD = RESULTS + "/runs/{dataset}/{method}-{key}.jsonl"
SUMMARY = RESULTS + "/summaries/{experiment}/{key}.json"


@dataclass(frozen=True)
class Job:
    key: str
    inputs: dict[str, Any]
    output: str
    arguments: dict[str, Any]  # for the stage's function in complabel.workflow
    seconds: float = 5.0
    memory_mb: int = 600


class Plan:
    """Experiments are planned when first asked for, so that those not in use cost nothing."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.jobs: dict[str, Job] = {}
        self._data: dict[str, Data] = {}
        self._tables: dict[tuple[str, str], Table] = {}

    def job(self, key: str) -> Job:
        """A cluster job parses the workflow anew, and knows only its key."""
        for reading in dict.fromkeys([self.config.reading, *self.config.readings]):
            for name in dict.fromkeys([*self.config.run, *self.config.experiments]):
                if key in self.jobs:
                    return self.jobs[key]
                with suppress(ComplabelError):  # an experiment that this run does not use may not suit it
                    self.summary(name, reading)
        if key not in self.jobs:
            raise ComplabelError(
                f"no experiment has the job {key}; if the configuration, the code or a file that they name "
                "changed during this run, run the same command again"
            )
        return self.jobs[key]

    def table(self, name: str, reading: str | None = None) -> Table:
        reading = self.config.experiments[name].reading or reading or self.config.reading
        if (name, reading) not in self._tables:
            self._tables[name, reading] = self._plan_table(name, reading)
        return self._tables[name, reading]

    def records(self, name: str, reading: str | None = None) -> list[str]:
        return [f"{RESULTS}/{path}" for cell in self.table(name, reading).cells for path in cell.records]

    def summary(self, name: str, reading: str | None = None) -> str:
        table = asdict(self.table(name, reading))
        key = key_of([table, code_digest(TABLE_CODE)])
        inputs = {"records": self.records(name, reading)}
        return self._add(
            Job(key, inputs, SUMMARY.format(experiment=name, key=key), {"results": RESULTS, "table": table})
        )

    def download(self, dataset: str) -> str:
        data = self._describe(dataset)
        key = key_of([dataset, data.identity])
        arguments = {"source": data.source, "mirror": self.config.mirror}
        return self._add(Job(key, {}, DATA.format(dataset=dataset, key=key), arguments))

    def _describe(self, dataset: str) -> Data:
        if dataset not in self._data:
            self._data[dataset] = describe_data(self.config, dataset)
        return self._data[dataset]

    def _add(self, job: Job) -> str:
        return self.jobs.setdefault(job.key, job).output

    def _plan_table(self, name: str, reading: str) -> Table:
        config, experiment = self.config, self.config.experiments[name]
        rows = [self._row(experiment, setting) for setting in experiment.settings]
        require_distinct(
            f"experiments.{name}.settings", "the label", (f"{r.classes} of {r.dataset}" for r in rows)
        )
        columns, cells, recipes = [], [], []
        for key in experiment.methods:
            method = config.methods[key]
            heading = experiment.headings.get(key) or method.heading or method.label or key
            subheading = "" if key in experiment.headings else method.subheading
            varies = method.varies if method.varies in experiment.methods else None
            columns.append(Column(key, method.label or key, heading, subheading, varies or ""))
        for row, setting in enumerate(experiment.settings):
            for column, key in enumerate(experiment.methods):
                specs = list(cell_specs(config, name, reading, row, key, self._describe(setting.dataset)))
                jobs = [self._train(spec) for spec in specs]
                cells.append(
                    Cell(row, column, {job.output.removeprefix(RESULTS + "/"): job.key for job in jobs})
                )
                recipes.append(specs[0].recipe)
        return Table(
            name=name,
            number=experiment.number or name,
            title=experiment.title or f"The experiment {name}.",
            layout=experiment.layout,
            trials=experiment.trials,
            reading=reading,
            departures=departures(recipes),
            test=config.statistics.test,
            level=config.statistics.level,
            rows=rows,
            columns=columns,
            cells=cells,
        )

    def _row(self, experiment: Experiment, setting: Setting) -> Row:
        labels = label_models.describe(setting.label_model or experiment.label_model)
        default = ", ".join(filter(None, [" ".join(setting.classes or ["all"]), setting.model, *labels]))
        title = self._describe(setting.dataset).title
        return Row(
            setting.dataset,
            title,
            setting.label or default,
            setting.note,
            setting.model or "",
            setting.trials or 0,
        )

    def _train(self, spec: CellSpec) -> Job:
        stored, dataset = asdict(spec), spec.split.dataset
        data, split = self._describe(dataset), stored["split"]
        split_key, labels_key = key_of(split), key_of([split, spec.ordinary, stored["label_model"]])
        rows, truth = (pattern.format(dataset=dataset, key=split_key) for pattern in (SPLIT, TRUTH))
        labels = LABELS.format(dataset=dataset, key=labels_key)
        arguments = {"spec": split, "source": data.source, "mirror": self.config.mirror, "truth": truth}
        self._add(Job(split_key, {"data": self.download(dataset)}, rows, arguments))
        arguments = {"spec": split, "ordinary": spec.ordinary, "model": stored["label_model"]}
        self._add(Job(labels_key, {"truth": truth}, labels, arguments))
        inputs = {"split": rows, "labels": labels}
        if spec.engine == "fused":
            inputs["kernels"] = self._add(
                Job(spec.split.code, {}, KERNELS.format(key=spec.split.code), {}, 30)
            )
        key = key_of([stored, FORMAT])
        words = ("own" if ":" in word else word for word in (spec.recipe.risk, spec.recipe.loss) if word)
        output = RECORD.format(dataset=dataset, method="-".join(words), key=key)
        self._add(Job(key, inputs, output, {"key": key, "spec": stored}, *costs.estimate(spec, data.facts)))
        return self.jobs[key]
