"""The stages from run records to tables."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from complabel.pipeline.paths import RESULTS
from complabel.results import reference
from complabel.results.layout import Table
from complabel.results.summary import Summary, read_summary, summarise, write_summary
from complabel.results.tables import latex, pdf, table_files
from complabel.util.files import write_text


def aggregate(output: str, results: str, table: dict[str, Any]) -> None:
    summary = _summarised(Table.from_json(table), Path(results))
    _remove_other_keys(Path(output))
    write_summary(Path(output), summary)


def write_tables(summary: str, folder: str) -> None:
    read = read_summary(Path(summary))
    table_files.write_tables(read, Path(folder))
    table_files.write_choices(read, Path(folder))
    for warning in read.warnings:
        print(f"warning: {warning}", file=sys.stderr)


def write_table_part(summary: str, output: str) -> None:
    table_files.write_part(read_summary(Path(summary)), Path(output))


def draw_figure(summary: str, output: str) -> None:
    _draw(read_summary(Path(summary)), Path(output).stem, Path(output).parent)


def export(
    output: str,
    table: dict[str, Any],
    keep: list[str],
    data: dict[str, Any],
    mirror: str | None,
    limits: dict[str, Any],
) -> None:
    """Write what an experiment keeps, and draw its curves. `data` has each data set's file and source."""
    from complabel.data import store
    from complabel.experiments.export import export as write_kept
    from complabel.figures.learning import learning_figure
    from complabel.figures.style import write_figure
    from complabel.util.limits import Limits

    folder = Path(output).parent
    loaders = {
        name: partial(store.load, source, Path(path), mirror, Limits(**limits))
        for name, (path, source) in data.items()
    }
    if curves := write_kept(table, Path(RESULTS), keep, loaders, folder):
        write_figure(partial(learning_figure, Table.from_json(table), curves), folder, "curves")


def collect(summaries: list[str], cells: str, trials: str, stamp: str, macros: str) -> None:
    read = [read_summary(Path(path)) for path in summaries]
    _remove_other_keys(Path(stamp))
    table_files.write_cells(read, Path(cells))
    table_files.write_trials(read, Path(trials))
    table_files.write_macros(read, Path(macros))
    write_text(Path(stamp), "")


def compile_pdf(tex: list[str], output: str) -> None:
    pdf.compile_pdf([Path(path) for path in tex], Path(output))


def save_reference(summaries: list[str], results: str, folder: str) -> None:
    reference.save([read_summary(Path(path)).table for path in summaries], Path(results), Path(folder))


def reference_tables(source: str, destination: str, config: dict[str, Any]) -> None:
    """Write the tables of all reference runs in the configured styles, once every style has been checked."""
    from complabel.experiments.config import check_config
    from complabel.experiments.presentation import presented

    checked, runs = check_config(config), {}
    for folder in reference.folders(Path(source)):
        tables = [presented(checked, table) for table in reference.read_tables(folder)]
        runs[Path(destination) / folder.name] = [_summarised(table, folder) for table in tables]
    for folder, summaries in runs.items():
        reference.write_outputs(summaries, folder)
        for summary in summaries:
            for stem in table_files.figures_of(summary.table):
                _draw(summary, stem, folder / "figures")
        print(f"wrote {folder / 'tables'}")


def _summarised(table: Table, results: Path) -> Summary:
    """Summarise a table, and try a user's template while Snakemake has not yet deleted the old table."""
    summary = summarise(table, results)
    if table.presentation.template:
        latex.render(summary)
    return summary


def _draw(summary: Summary, stem: str, folder: Path) -> None:
    from complabel.figures.manuscript import ranks_figure, table_figure
    from complabel.figures.style import write_figure

    write_figure(partial(table_figure if stem == summary.table.name else ranks_figure, summary), folder, stem)


def _remove_other_keys(path: Path) -> None:
    """Delete other keys' files, or after a return to one, the files with fixed names would look current."""
    for other in path.parent.glob(f"*{path.suffix}"):
        other.unlink()
