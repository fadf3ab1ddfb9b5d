"""The stages that write committed files: the reference runs, their tables, and the docs' figures."""

from pathlib import Path
from typing import Any

from complabel.config.checks import check_config
from complabel.pipeline.table_stages import checked_summary, draw
from complabel.results import reference
from complabel.results.presentation import presented
from complabel.results.summary import read_summary
from complabel.results.tables.table_files import figures_of


def save_reference(summaries: list[Path], results: Path, folder: Path) -> None:
    """Copy the records of some tables into a reference run."""
    reference.save([read_summary(path).table for path in summaries], results, folder)


def reference_tables(source: Path, destination: Path, config: dict[str, Any]) -> None:
    """Write the tables of all reference runs in the configured styles, once every style has been checked."""
    checked, runs = check_config(config), {}
    for folder in reference.folders(source):
        tables = [presented(checked, table) for table in reference.read_tables(folder)]
        runs[destination / folder.name] = [checked_summary(table, folder) for table in tables]
    for folder, summaries in runs.items():
        reference.write_outputs(summaries, folder)
        for summary in summaries:
            for stem in figures_of(summary.table):
                draw(summary, stem, folder / "figures")
        print(f"wrote {folder / 'tables'}")


def reference_docs(root: Path, studies: dict[str, list[str]]) -> None:
    """Write the committed records' findings into the docs and the README."""
    from complabel.report import docs, evidence

    paper = docs.paper_pages(evidence.read_reference(root, studies), root)
    benchmarks = docs.benchmark_pages(docs.read_benchmarks(root), root)
    for pages in (paper, benchmarks):
        pages.write()
    print(f"wrote {', '.join([*paper.texts, *benchmarks.texts])} and {docs.FIGURES}/")
