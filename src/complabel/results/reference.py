"""Reference runs: folders that hold their records and table layouts, and so outlive their code."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from complabel.errors import ComplabelError
from complabel.files import write_text
from complabel.results.layout import Table
from complabel.results.summary import Summary, summarise
from complabel.results.tables import csv_text, table_files

FORMAT = 1
MANIFEST = "manifest.json"
STUDIES = "studies"  # holds the runs that only the report shows, whose tables are not committed


def folders(root: Path) -> list[Path]:
    paths = sorted([*root.glob("*"), *root.glob(f"{STUDIES}/*")])
    found = [path for path in paths if path.is_dir() and path.name != STUDIES]
    if not found:
        raise ComplabelError(f"there are no reference runs in {root}")
    return found


def read_tables(folder: Path) -> list[Table]:
    path = folder / MANIFEST
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise ValueError(f"its format {stored['format']} needs a newer complabel")
        return [Table.from_json(table) for table in stored["tables"]]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ComplabelError(f"cannot read {path}: {error}") from error


def write_outputs(summaries: list[Summary], destination: Path) -> None:
    """Write each table, and the cells, trials and macros of all of them."""
    for summary in summaries:
        table_files.write_tables(summary, destination / "tables")
        table_files.write_parts(summary, destination / "tables")
        if any(cell.searched for cell in summary.table.cells):
            table_files.write_choices(summary, destination / "tables")
    write_text(destination / "cells.csv", _cells_text(summaries))
    table_files.write_trials(summaries, destination / "trials.csv")
    table_files.write_macros(summaries, destination / "cells.tex")


def _cells_text(summaries: list[Summary]) -> str:
    """The text of cells.csv. A lone table of models, or of whole data sets, is listed by that one name."""
    rows = summaries[0].table.rows
    models, datasets = {row.model for row in rows} - {""}, {row.dataset for row in rows}
    if len(summaries) == 1 and len(models) == len(rows) and len(datasets) == 1:
        return csv_text.render_by(summaries[0], "model")
    if len(summaries) == 1 and len(datasets) == len(rows) > 1 and len({row.classes for row in rows}) == 1:
        return csv_text.render_by(summaries[0], "dataset")
    return csv_text.render_cells(summaries)


def texts_of(layouts: list[Table], results: Path) -> dict[str, str]:
    """The files that these tables can be rebuilt from, by path: their records, and last the manifest."""
    names = sorted({name for table in layouts for cell in table.cells for name in cell.records})
    stored = [{key: value for key, value in asdict(t).items() if key != "presentation"} for t in layouts]
    manifest = json.dumps({"format": FORMAT, "tables": stored}, indent=1, ensure_ascii=False) + "\n"
    return {name: (results / name).read_text(encoding="utf-8") for name in names} | {MANIFEST: manifest}


def save(layouts: list[Table], results: Path, folder: Path) -> None:
    """Make `folder` the reference run of these tables. The old records go only when the new are in place."""
    texts = texts_of(layouts, results)
    for name, text in texts.items():
        write_text(folder / name, text)
    for path in folder.glob("runs/*/*.jsonl"):
        if path.relative_to(folder).as_posix() not in texts:
            path.unlink()
    shutil.rmtree(folder / "tables", ignore_errors=True)
    write_outputs([summarise(table, folder) for table in layouts], folder)
