"""A table's headings, and what its caption says, read from what is really trained."""

from collections.abc import Iterable

from complabel.experiments import label_models
from complabel.experiments.config import require_distinct
from complabel.experiments.presentation import presented
from complabel.experiments.resolve import Data
from complabel.experiments.schema import Config, Experiment, MethodConfig, Setting
from complabel.experiments.specs import JobSpec
from complabel.results.layout import Cell, Column, Row, Table
from complabel.training.recipe import UNBIASED_RISKS, Recipe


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
    labels = label_models.describe(setting.label_model or experiment.label_model)
    default = ", ".join(filter(None, [" ".join(setting.classes or ["all"]), setting.model, *labels]))
    label = setting.label or default
    return Row(setting.dataset, data.title, label, setting.note, setting.model or "", setting.trials or 0)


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
            recipe.risk in UNBIASED_RISKS and recipe.alpha < 1 and not recipe.class_factor
            for recipe in recipes
        ],
    }
    return [clause for clause, applies in checks.items() if any(applies)]
