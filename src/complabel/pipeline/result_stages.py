"""The stages from run records to tables, figures, supplements and reports."""

import hashlib
import platform
import sys
import tempfile
import zipfile
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from complabel.config import typed_yaml
from complabel.config.checks import check_config
from complabel.config.faults import faults_under
from complabel.config.schema import Config
from complabel.errors import ComplabelError
from complabel.files import atomic_writer
from complabel.results import reference
from complabel.results.layout import Table
from complabel.results.presentation import presented
from complabel.results.summary import Summary, read_summary, summarise, write_summary
from complabel.results.tables import latex, table_files
from complabel.results.tables.pdf import compile_pdf
from complabel.results.tables.table_files import figures_of

Json = dict[str, Any]


def aggregate(results: Path, output: Path, table: Json) -> None:
    """Read a table's records from a results folder, and write its summary."""
    write_summary(output, checked_summary(Table.from_json(table), results))


def table(summary: Path, folder: Path) -> None:
    """Write a table as LaTeX, Markdown and CSV, and list what each trial chose."""
    read = read_summary(summary)
    table_files.write_tables(read, folder)
    table_files.write_choices(read, folder)
    for warning in read.warnings:
        print(f"warning: {warning}", file=sys.stderr)


def table_part(summary: Path, output: Path) -> None:
    """Write a table's notes or its comparison with published numbers, as the output's name asks."""
    table_files.write_part(read_summary(summary), output)


def figure(summary: Path, output: Path) -> None:
    """Draw a table's accuracies or its ranks, as the output's name asks, both as PNG and as PDF."""
    draw(read_summary(summary), output.stem, output.parent)


def collect(summaries: list[Path], cells: Path, trials: Path, macros: Path) -> None:
    """List the cells and the trials of several tables, and define each cell as a LaTeX macro."""
    read = list(map(read_summary, summaries))
    table_files.write_cells(read, cells)
    table_files.write_trials(read, trials)
    table_files.write_macros(read, macros)


def export(results: Path, folder: Path, table: Json, keep: list[str], data: dict[str, str]) -> None:
    """Write what an experiment keeps, and draw its curves. `data` names each data set's file."""
    from complabel.data import store
    from complabel.results.export import export as write_kept
    from complabel.results.figures.learning import learning_figure
    from complabel.results.figures.style import write_figure

    loaders = {name: partial(store.read, Path(path)) for name, path in data.items()}
    if curves := write_kept(table, results, keep, loaders, folder):
        write_figure(partial(learning_figure, Table.from_json(table), curves), folder, "curves")


def pdf(tex: list[Path], output: Path) -> None:
    """Compile tables into one document."""
    compile_pdf(tex, output)


def checked_summary(table: Table, results: Path) -> Summary:
    """Summarise a table, and try a user's template while Snakemake has not yet deleted the old table."""
    summary = summarise(table, results)
    if table.presentation.template:
        latex.render(summary)
    return summary


def draw(summary: Summary, stem: str, folder: Path) -> None:
    from complabel.results.figures.manuscript import ranks_figure, table_figure
    from complabel.results.figures.style import write_figure

    write_figure(partial(table_figure if stem == summary.table.name else ranks_figure, summary), folder, stem)


CONFIG = "supplement.yaml"
_README = f"""# Supplement

These are the records of some experiments with complementary labels, packed by complabel. To rebuild their
tables, install complabel and run this here. It needs no data, and trains nothing.

    complabel reproduce supplement_tables --cores 1
    sha256sum --check tables.sha256

| File | Holds |
| --- | --- |
| `{CONFIG}` | The configuration. Edit its `latex` keys for another style |
| `results/runs/` | The records: the result of every run, and the processor and libraries that trained it |
| `results/manifest.json` | Which records make which cell, and what the captions say |
| `requirements.txt` | The versions of the packages that were installed when this was packed |
| `tables.sha256` | The checksums of the authors' tables |

Any other files are the authors' code, templates, matrices and published numbers. A folder `edited/` holds
complabel's source, if they changed it.

To train again, put any data files of the authors' where `{CONFIG}` names them, and run

    complabel reproduce --cores 8 --configfile {CONFIG} --forcerun train
"""


def supplement(
    summaries: list[Path], results: Path, output: Path, config: dict[str, Any], files: dict[str, str]
) -> None:
    """Pack some tables' records with their configuration. `files` maps paths in the archive to paths here."""
    read = list(map(read_summary, summaries))
    records = reference.texts_of([summary.table for summary in read], results)
    texts = {
        "README.md": _README,
        CONFIG: yaml.safe_dump(config, sort_keys=False, allow_unicode=True),
        "requirements.txt": _versions(),
        "tables.sha256": _checksums(read),
        **{f"results/{name}": text for name, text in records.items()},
    }
    if taken := sorted(texts.keys() & files.keys()):
        raise ComplabelError(f"the supplement has a {taken[0]} of its own; rename yours")
    contents = {name: text.encode() for name, text in texts.items()}
    contents |= {name: Path(path).read_bytes() for name, path in files.items()}
    with atomic_writer(output) as file, zipfile.ZipFile(file, "w") as archive:
        for name in sorted(contents):
            entry = zipfile.ZipInfo(f"supplement/{name}")  # its date is fixed, so equal files pack equally
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, contents[name], zipfile.ZIP_DEFLATED)


def supplement_tables(config: Path, results: Path) -> None:
    """Write the tables and figures of an unpacked supplement from its records."""
    if not config.is_file():
        raise ComplabelError(f"there is no {config} here; unpack a supplement, and run this in its folder")
    with faults_under(str(config)):
        raw = typed_yaml.load(config.read_text(encoding="utf-8-sig"), Config)
    checked = check_config(raw or {})
    tables = [presented(checked, table) for table in reference.read_tables(results)]
    summaries = [checked_summary(table, results) for table in tables]
    _write_tables(summaries, results / "tables")
    for summary in summaries:
        for stem in table_files.figures_of(summary.table):
            draw(summary, stem, results / "figures")


def _write_tables(summaries: list[Summary], folder: Path) -> None:
    """Write all that a run leaves in results/tables."""
    for summary in summaries:
        table_files.write_tables(summary, folder)
        table_files.write_parts(summary, folder)
        table_files.write_choices(summary, folder)
    table_files.write_cells(summaries, folder / "cells.csv")
    table_files.write_trials(summaries, folder / "trials.csv")
    table_files.write_macros(summaries, folder / "cells.tex")


def _checksums(summaries: list[Summary]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        _write_tables(summaries, Path(folder))
        digests = {
            path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in Path(folder).iterdir()
        }
    return "".join(f"{digests[name]}  results/tables/{name}\n" for name in sorted(digests))


def _versions() -> str:
    pins = {f"{package.name}=={package.version}\n" for package in metadata.distributions() if package.name}
    return f"# Python {platform.python_version()}\n" + "".join(sorted(pins, key=str.casefold))


def theory(output: Path, seed: int) -> None:
    """Measure the estimator's bias and errors on a known distribution."""
    from complabel.reproduction.theory.measure import measure
    from complabel.reproduction.theory.record import Design, write_theory

    write_theory(output, measure(seed, Design()))
    print(f"wrote {output}")


def report(root: Path, results: Path, theory: Path, folder: Path, contents: dict[str, Any]) -> None:
    """Report on the records in a results folder. Only a report on the paper's tables reads the theory."""
    from complabel.reproduction import evidence, page
    from complabel.reproduction.contents import OWN, Contents

    planned = Contents.from_json(contents)
    if planned.compares:
        page.write_report(folder, "paper", evidence=evidence.read_run(planned, results, theory, root))
    else:
        own = [evidence.read_result(table, results) for table in planned.parts[OWN]]
        page.write_report(folder, "own", results=own)
    print(f"wrote {folder / page.PAGE}")


def reference_report(root: Path, folder: Path, studies: dict[str, list[str]]) -> None:
    """Report on the committed records."""
    from complabel.reproduction import evidence, page

    page.write_report(folder, "paper", evidence=evidence.read_reference(root, studies))
    print(f"wrote {folder / page.PAGE}")


def save_reference(summaries: list[Path], results: Path, folder: Path) -> None:
    """Copy the records of some tables into a reference run."""
    reference.save([read_summary(path).table for path in summaries], results, folder)


def reference_tables(source: Path, destination: Path, config: dict[str, Any]) -> None:
    """Write the tables of all reference runs in the configured styles, once every style has been checked."""
    checked, runs = check_config(config), {}
    for folder in reference.folders(source):
        tables = [presented(checked, table) for table in reference.read_tables(folder)]
        runs[destination / folder.relative_to(source)] = [checked_summary(table, folder) for table in tables]
    for folder, summaries in runs.items():
        reference.write_outputs(summaries, folder)
        for summary in summaries:
            for stem in figures_of(summary.table):
                draw(summary, stem, folder / "figures")
        print(f"wrote {folder / 'tables'}")


def reference_docs(root: Path, studies: dict[str, list[str]]) -> None:
    """Write the committed records' findings into the docs and the README."""
    from complabel.reproduction import docs, evidence

    paper = docs.paper_pages(evidence.read_reference(root, studies), root)
    benchmarks = docs.benchmark_pages(docs.read_benchmarks(root), root)
    for pages in (paper, benchmarks):
        pages.write()
    print(f"wrote {', '.join([*paper.texts, *benchmarks.texts])} and {docs.FIGURES}/")
