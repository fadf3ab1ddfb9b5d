"""The stages from run records to tables."""

from pathlib import Path
from typing import Any

from complabel.results import reference
from complabel.results.layout import Table
from complabel.results.summary import read_summary, summarise, write_summary
from complabel.results.tables import pdf, table_files
from complabel.util.files import write_text


def aggregate(output: str, results: str, table: dict[str, Any]) -> None:
    summary = summarise(Table.from_json(table), Path(results))
    _remove_other_keys(Path(output))
    write_summary(Path(output), summary)


def write_tables(summary: str, folder: str) -> None:
    table_files.write_tables(read_summary(Path(summary)), Path(folder))


def draw_figure(summary: str, output: str) -> None:
    from complabel.report.page import write_picture
    from complabel.report.sections.experiment import methods_picture

    write_picture(methods_picture(read_summary(Path(summary))), Path(output).parent)


def collect(summaries: list[str], cells: str, trials: str, stamp: str, macros: str = "") -> None:
    read = [read_summary(Path(path)) for path in summaries]
    _remove_other_keys(Path(stamp))
    table_files.write_cells(read, Path(cells))
    table_files.write_trials(read, Path(trials))
    if macros:
        write_text(Path(macros), "")
    write_text(Path(stamp), "")


def compile_pdf(tex: list[str], output: str) -> None:
    pdf.compile_pdf([Path(path) for path in tex], Path(output))


def save_reference(summaries: list[str], results: str, folder: str) -> None:
    reference.save([read_summary(Path(path)).table for path in summaries], Path(results), Path(folder))


def reference_tables(source: str, destination: str, config: dict[str, Any] | None = None) -> None:
    for folder in reference.folders(Path(source)):
        reference.write_outputs(folder, Path(destination) / folder.name)
        print(f"wrote {Path(destination) / folder.name / 'tables'}")


def _remove_other_keys(path: Path) -> None:
    """Going back to an earlier key must make its file anew, or files with fixed names would look current."""
    for other in path.parent.glob(f"*{path.suffix}"):
        other.unlink()
