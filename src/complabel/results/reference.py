"""Reference runs: folders that hold their records and table layouts, and so outlive their code."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from complabel.errors import ComplabelError
from complabel.results.grid import Grid
from complabel.results.layout import Table
from complabel.results.summary import Summary, summarise
from complabel.results.writer import SCORE_COLUMNS, collected_texts, csv_of, table_texts, write_texts

FORMAT = 1
MANIFEST = "manifest.json"
STUDIES = "studies"  # holds the runs that only the report shows, whose tables are not committed


def folders(root: Path) -> list[Path]:
    """Find the reference runs. One that lacks its manifest or its records counts, so that it is reported."""
    paths = sorted([*root.glob("*"), *root.glob(f"{STUDIES}/*")])
    found = [path for path in paths if (path / MANIFEST).exists() or (path / "runs").exists()]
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


def table_files(summaries: list[Summary]) -> dict[str, str]:
    """The texts of a reference run's generated files, by path. Only a search has its choices listed."""
    unsearched = [each.table for each in summaries if not any(cell.searched for cell in each.table.cells)]
    tables, collected = table_texts(*summaries), collected_texts(summaries)
    for table in unsearched:
        del tables[f"{table.name}.choices.csv"]
    if len(summaries) == 1 and (short := _short_cells(summaries[0])):
        collected["cells.csv"] = short
    return {f"tables/{name}": text for name, text in tables.items()} | collected


def _short_cells(summary: Summary) -> str | None:
    """List a table whose settings are told apart by their model or their data set, by that name alone."""
    table, rows, lines = summary.table, summary.table.rows, Grid(summary).listed()
    models, datasets = {row.model for row in rows} - {""}, {row.dataset for row in rows}
    if len(models) == len(rows) and len(datasets) == 1:
        named = (
            line | {"model": line["classes"], "method": table.columns[cell.column].heading}
            for cell, line in lines
        )
        return csv_of(["model", "method", *SCORE_COLUMNS], named)
    if len(datasets) == len(rows) > 1 and len({row.classes for row in rows}) == 1:
        return csv_of(["dataset", "method", *SCORE_COLUMNS], (line for _, line in lines))
    return None


def texts_of(layouts: list[Table], results: Path) -> dict[str, str]:
    """The files that these tables can be rebuilt from, by path: their records, and last the manifest."""
    names = sorted({name for table in layouts for cell in table.cells for name in cell.records})
    stored = [{key: value for key, value in asdict(t).items() if key != "presentation"} for t in layouts]
    manifest = json.dumps({"format": FORMAT, "tables": stored}, indent=1, ensure_ascii=False) + "\n"
    return {name: (results / name).read_text(encoding="utf-8") for name in names} | {MANIFEST: manifest}


def save(layouts: list[Table], results: Path, folder: Path) -> None:
    """Make `folder` the reference run of these tables. The old records go only when the new are in place."""
    texts = texts_of(layouts, results)
    write_texts(texts, folder)
    for path in folder.glob("runs/*/*.jsonl"):
        if path.relative_to(folder).as_posix() not in texts:
            path.unlink()
    shutil.rmtree(folder / "tables", ignore_errors=True)
    write_texts(table_files([summarise(table, folder) for table in layouts]), folder)
