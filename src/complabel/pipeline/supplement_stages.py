"""The stages that pack experiments into an archive, and rebuild their tables from it with no data."""

import hashlib
import platform
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from complabel.config import typed_yaml
from complabel.config.checks import check_config
from complabel.config.faults import faults_under
from complabel.config.schema import Config
from complabel.errors import ComplabelError
from complabel.pipeline.table_stages import checked_summary, draw
from complabel.results import reference
from complabel.results.presentation import presented
from complabel.results.summary import Summary, read_summary
from complabel.results.tables import table_files
from complabel.util.files import atomic_writer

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
