"""A table's headings, and what its caption says, read from what is really trained."""

import re
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

from complabel.config.faults import Faults, require_distinct
from complabel.config.schema import (
    Config,
    CountRange,
    Experiment,
    LabelModelConfig,
    MethodConfig,
    Overrides,
    Setting,
)
from complabel.config.specs import JobSpec
from complabel.experiments.choices import choices_of
from complabel.experiments.costs import rows_a_class
from complabel.experiments.plan import Plan
from complabel.experiments.resolve import Data
from complabel.methods.registry import spec_of
from complabel.results.captions import (
    departures_in,
    disclosures_on,
    protocol_sentences,
    qualified,
    remarks_on,
)
from complabel.results.departures import Trained, clauses_of
from complabel.results.layout import Column, Row, Table
from complabel.results.presentation import presented
from complabel.results.sweeps import find_sweep

TRIALS_FOR_A_TEST = 5  # with fewer, a t-test fails to separate even a method at chance from the best


def check_tables(plan: Plan) -> None:
    """Plan the tables of the experiments in `run`, or raise an error that lists all their faults."""
    faults = Faults()
    for name in plan.config.run:
        with faults.collecting():
            table_of(plan, name)
    faults.raise_any()


@lru_cache(maxsize=256)  # the rules ask for each table many times
def table_of(plan: Plan, name: str, reading: str | None = None) -> Table:
    """Lay out an experiment's table."""
    config, cells, experiment = plan.config, plan.cells(name, reading), plan.config.experiments[name]
    data = [plan.data(setting.dataset) for setting in experiment.settings]
    specs = [[plan.jobs[key].spec for key in cell.records.values()] for cell in cells]
    rows = [_row(experiment, *pair) for pair in zip(experiment.settings, data, strict=True)]
    require_distinct(
        f"experiments.{name}.settings", "the label", (f"{r.classes} of {r.dataset}" for r in rows)
    )
    # Methods that sample their rows or labels in different ways have no trials to pair.
    draws = {
        (c.row, jobs[0].split.sample, jobs[0].split.label_draw) for c, jobs in zip(cells, specs, strict=True)
    }
    table = Table(
        name=name,
        number=experiment.number or name,
        title=experiment.title or f"The experiment {name}.",
        layout=experiment.layout,
        trials=experiment.trials,
        reading=plan.reading_of(name, reading),
        departures=[],
        test="paired" if config.statistics.test != "welch" and len(draws) == len(rows) else "welch",
        fewest_trials=TRIALS_FOR_A_TEST if config.statistics.test == "auto" else 2,
        fewest_methods=2,
        level=config.statistics.level,
        rows=rows,
        columns=[_column(experiment, key, config.methods[key]) for key in experiment.methods],
        cells=cells,
    )
    trained = [_trained(jobs, data[cell.row]) for cell, jobs in zip(cells, specs, strict=True)]
    return presented(config, _with_protocol(config, table, trained))


def _trained(jobs: list[JobSpec], data: Data) -> Trained:
    """Return the fields that all of a cell's jobs share, which leaves out those that are searched."""
    first, *others = (job.flat() for job in jobs)
    shared = {name: value for name, value in first.items() if all(job[name] == value for job in others)}
    del shared["draw_code"]
    if isinstance(shared["train"], tuple):
        shared["train_counts"] = shared["train"]
    if data.facts and jobs[0].split.is_stratified:  # `all` is a number too
        shared["classes"] = shared["classes"] or tuple(data.facts.train_counts)
        shared["train"] = rows_a_class(jobs[0].split, data.facts)[0]
    return shared


def _with_protocol(config: Config, table: Table, trained: list[Trained]) -> Table:
    """Add the caption's facts and the sweep."""
    experiment = config.experiments[table.name]
    remarks = []
    for cell, of_cell in zip(table.cells, trained, strict=True):
        search = choices_of(config, table.name, table.reading, cell.row, experiment.methods[cell.column])
        remarks.append(remarks_on(of_cell, search, stands_alone=not experiment.departures))
    width = len(table.columns)
    table = replace(
        table,
        remarks=[f"{text}." for text in qualified(table, remarks).values()],
        disclosures=[f"{text}." for text in qualified(table, list(map(disclosures_on, trained))).values()],
        sweep=find_sweep([trained[start : start + width] for start in range(0, len(trained), width)]),
    )
    if experiment.departures:
        return _with_departures(config, table, trained)
    return replace(table, protocol=protocol_sentences(table, trained))


def _with_departures(config: Config, table: Table, trained: list[Trained]) -> Table:
    """Add the departures from the paper's text. One is the reading's only if the reading states it."""
    reading = config.readings.get(table.reading, Overrides())
    model = config.models[reading.model].model_dump() if reading.model else {}
    stated = model | {"hidden": model.get("hidden") or 0} | reading.training.model_dump(exclude_none=True)
    of_reading = set(clauses_of(stated).values()) - {""}
    departures = qualified(table, list(map(departures_in, trained)))
    return replace(
        table,
        departures=[text for clause, text in departures.items() if clause in of_reading],
        departs_elsewhere=bool(of_reading),
        changes=[text for clause, text in departures.items() if clause not in of_reading],
    )


def _row(experiment: Experiment, setting: Setting, data: Data) -> Row:
    labels = _label_clauses(setting.label_model or experiment.label_model)
    labels += [f"{key} {value}" for key, value in setting.options.items()]
    default = ", ".join(filter(None, [" ".join(setting.classes or ["all"]), setting.model, *labels]))
    label = setting.label or default
    own = setting.model or "", setting.trials or 0
    is_uneven = "all" in (setting.train, setting.test) or isinstance(setting.train, list)
    return Row(setting.dataset, data.title, label, setting.note, *own, is_uneven)


def _label_clauses(stated: LabelModelConfig | None) -> list[str]:
    """Say how the labels differ from the paper's."""
    stated = stated or LabelModelConfig()
    matrix = Path(stated.matrix).name if isinstance(stated.matrix, str) else "own matrix"
    per_row = stated.per_row
    count = f"{per_row.low} to {per_row.high}" if isinstance(per_row, CountRange) else per_row
    clauses = {
        f"{stated.bias} bias": stated.bias != "uniform",
        matrix: stated.matrix is not None,
        f"{100 * stated.noise:g}% noise": stated.noise > 0,
        f"{count} labels a row": per_row != 1,
        f"partial rate {stated.partial_rate or 0:g}": stated.partial_rate is not None,
        str(stated.draw).rpartition(":")[2]: stated.draw is not None,
        **{f"{key} {value}": True for key, value in stated.options.items()},
    }
    return [clause for clause, applies in clauses.items() if applies]


def _column(experiment: Experiment, key: str, method: MethodConfig) -> Column:
    heading = experiment.headings.get(key) or method.heading or method.label or key
    subheading = "" if key in experiment.headings else _true_to(method.alpha, method.subheading)
    varies = method.varies if method.varies in experiment.methods else None
    return Column(
        key, method.label or key, heading, subheading, varies or "", spec_of(method.risk).is_supervised
    )


def _true_to(alpha: float, subheading: str) -> str:
    """Correct a subheading that states another α than the method has, as after an override."""
    stated = re.fullmatch(r"\(α = ([0-9.]+|[0-9]+/[1-9][0-9]*|[¼½¾])\)", subheading)
    with suppress(ValueError):
        if stated and abs(Fraction(normalize("NFKC", stated[1]).replace("⁄", "/")) - Fraction(alpha)) > 0.005:
            return f"(α = {alpha:g})"
    return subheading
