"""A table's headings, and what its caption says, read from what is really trained."""

from collections.abc import Iterable
from pathlib import Path

from complabel.experiments.faults import require_distinct
from complabel.experiments.presentation import presented
from complabel.experiments.resolve import Data
from complabel.experiments.schema import Config, Experiment, LabelModelConfig, MethodConfig, Setting
from complabel.experiments.specs import JobSpec
from complabel.results.layout import Cell, Column, Row, Table
from complabel.training.recipe import Recipe


def describe_table(
    config: Config, name: str, reading: str, data: list[Data], cells: list[Cell], specs: list[list[JobSpec]]
) -> Table:
    """`data` has an entry for each row, and `specs` the jobs of each cell."""
    experiment = config.experiments[name]
    rows = [_row(experiment, *pair) for pair in zip(experiment.settings, data, strict=True)]
    require_distinct(
        f"experiments.{name}.settings", "the label", (f"{r.classes} of {r.dataset}" for r in rows)
    )
    table = Table(
        name=name,
        number=experiment.number or name,
        title=experiment.title or f"The experiment {name}.",
        layout=experiment.layout,
        trials=experiment.trials,
        reading=reading,
        departures=departures(of_cell[0].recipe for of_cell in specs),
        test=config.statistics.test,
        level=config.statistics.level,
        rows=rows,
        columns=[_column(experiment, key, config.methods[key]) for key in experiment.methods],
        cells=cells,
    )
    return presented(config, table)


def _row(experiment: Experiment, setting: Setting, data: Data) -> Row:
    labels = _label_clauses(setting.label_model or experiment.label_model)
    default = ", ".join(filter(None, [" ".join(setting.classes or ["all"]), setting.model, *labels]))
    label = setting.label or default
    return Row(setting.dataset, data.title, label, setting.note, setting.model or "", setting.trials or 0)


def _label_clauses(stated: LabelModelConfig | None) -> list[str]:
    """How the labels differ from the paper's."""
    stated = stated or LabelModelConfig()
    matrix = Path(stated.matrix).name if isinstance(stated.matrix, str) else "own matrix"
    clauses = {
        f"{stated.bias} bias": stated.bias != "uniform",
        matrix: stated.matrix is not None,
        f"{100 * stated.noise:g}% noise": stated.noise > 0,
        f"{stated.per_row} labels a row": stated.per_row > 1,
    }
    return [clause for clause, applies in clauses.items() if applies]


def _column(experiment: Experiment, key: str, method: MethodConfig) -> Column:
    heading = experiment.headings.get(key) or method.heading or method.label or key
    subheading = "" if key in experiment.headings else method.subheading
    varies = method.varies if method.varies in experiment.methods else None
    return Column(key, method.label or key, heading, subheading, varies or "")


def departures(recipes: Iterable[Recipe]) -> list[str]:
    recipes = list(recipes)
    checks = {
        "the classes share one hidden layer (d-3-K) instead of having one d-3-1 network each": [
            recipe.model.hidden == 3 and not recipe.model.per_class for recipe in recipes
        ],
        "validation counts predictions that contradict their label instead of using the zero-one risk": [
            recipe.validation == "hits" for recipe in recipes
        ],
        "training drops the factor K-1 from the complementary loss": [
            recipe.method.unbiased and recipe.alpha < 1 and not recipe.class_factor for recipe in recipes
        ],
    }
    return [clause for clause, applies in checks.items() if any(applies)]
