"""The stages from run records to tables."""

import sys
from pathlib import Path
from typing import Any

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
    """Every style is checked before any table is written."""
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
    """A user's template is tried here: Snakemake deletes the old table before it runs the next rule."""
    summary = summarise(table, results)
    if table.presentation.template:
        latex.render(summary)
    return summary


def _draw(summary: Summary, stem: str, folder: Path) -> None:
    from complabel.report.page import write_picture
    from complabel.report.sections.experiment import main_picture, ranks_picture

    write_picture(main_picture(summary) if stem == summary.table.name else ranks_picture(summary), folder)


def _remove_other_keys(path: Path) -> None:
    """Going back to an earlier key must make its file anew, or files with fixed names would look current."""
    for other in path.parent.glob(f"*{path.suffix}"):
        other.unlink()
