"""From a user's `latex`, `published` and `figure` keys to a Presentation, checked before anything trains."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from complabel.config.faults import ConfigError, faults_under, require
from complabel.config.latex_style import DEFAULT_STYLE, LatexStyle
from complabel.config.schema import Config
from complabel.errors import ComplabelError
from complabel.results.layout import Presentation, Table
from complabel.results.published import cells_of, shipped_files
from complabel.results.tables.latex import check_template
from complabel.results.tables.wording import FIXED_HEADINGS


def presented(config: Config, table: Table) -> Table:
    """Add the user's presentation to a table. That of a reference run may have no configured experiment."""
    experiment, path = config.experiments.get(table.name), f"experiments.{table.name}"
    own = experiment.latex if experiment else DEFAULT_STYLE
    style = _merged_style(config, own, table)
    with faults_under(f"{path}.latex.template" if own.template else "latex.template"):
        template = _read_template(style["template"]) if style.get("template") else ""
    with faults_under(f"{path}.published"):
        published = _published(table, experiment.published) if experiment and experiment.published else []
    figure = experiment.figure if experiment else None
    labels = figure.model_dump(exclude_none=True) if figure else {}
    return replace(table, presentation=Presentation(style, template, published, bool(figure), labels))


def _merged_style(config: Config, own: LatexStyle, table: Table) -> dict[str, Any]:
    """Lay an experiment's style over the top level's, less those keys of it that do not suit the table."""
    _check_top_level(config)
    path = f"experiments.{table.name}.latex"
    shared, stated = (style.model_dump(exclude_unset=True) for style in (config.latex, own))
    for key, problem in _unsuited(own, table):
        raise ConfigError(f"{path}.{key}", problem)
    for key, _ in _unsuited(config.latex, table):
        del shared[key]
    names = [name for row in table.rows for name in (row.dataset, row.classes)]
    names += [*(column.method for column in table.columns), *FIXED_HEADINGS]
    for name in own.headings:
        require(f"{path}.headings", "heading", name, dict.fromkeys(names))
    headings = shared.get("headings", {}) | stated.get("headings", {})
    return shared | stated | {"headings": headings}


def _check_top_level(config: Config) -> None:
    experiments = config.experiments.values()
    methods = dict.fromkeys([*config.methods, *(name for each in experiments for name in each.methods)])
    require("latex.against", "method", config.latex.against, methods)
    settings = (setting for each in experiments for setting in each.settings)
    names = [name for setting in settings for name in (setting.dataset, setting.label or "all")]
    for name in config.latex.headings:
        require("latex.headings", "heading", name, dict.fromkeys([*methods, *names, *FIXED_HEADINGS]))


def _unsuited(style: LatexStyle, table: Table) -> Iterator[tuple[str, str]]:
    methods = [column.method for column in table.columns]
    if style.against and style.against not in methods:
        yield "against", f"the table has no method {style.against!r}; valid: {', '.join(methods)}"
    if any(column.ceiling and column.method == style.against for column in table.columns):
        yield "against", f"{style.against} is a ceiling, which takes no part in wins and losses"
    if style.friedman and (len(table.contenders) < 3 or len(table.rows) < 2):
        ceilings = ", not counting a ceiling" if len(table.contenders) < len(methods) else ""
        yield "friedman", f"a Friedman test needs at least 3 methods and 2 settings{ceilings}"


def _read_template(name: str) -> str:
    try:
        text = Path(name).expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ComplabelError(f"cannot read {name}: {error.strerror}") from error
    except UnicodeError as error:
        raise ComplabelError(f"{name} is not text in UTF-8; save it so") from error
    if not text.strip():
        raise ComplabelError(f"{name} is empty")
    check_template(text, name)
    return text


def _published(table: Table, name: str) -> list[dict[str, Any]]:
    """Read the table's published cells from a user's file, or by its stem from one in config/published."""
    shipped = shipped_files()
    try:
        cells = cells_of(table, shipped.get(name, Path(name).expanduser()))
    except ComplabelError as error:
        if name not in shipped:
            raise
        # Built-in experiments name these files, and a user may add a method or a setting to them.
        print(f"note: {table.name} is not compared with published numbers: {error}", file=sys.stderr)
        return []
    return [{"mean": cell.mean, "std": cell.std, "trials": cell.trials} for cell in cells]
