"""Made-up records for the real plan, so that whole reports are built without training."""

import json
import shutil
from dataclasses import asdict
from functools import cache

import numpy as np

from complabel.config.loading import shipped_config
from complabel.experiments.plan import Plan
from complabel.experiments.records import FORMAT, Header, Run
from complabel.reproduction.contents import PAPER, PUBLISHED, READINGS, read_published
from complabel.reproduction.evidence import read_result
from complabel.results.describe import table_of
from running import ROOT

CONFIG = shipped_config()
STUDIES = CONFIG.report.model_dump()
SCORES = read_published(ROOT / PUBLISHED)
THEORY = "results/reference/studies/theory.json"
SHIFTS = {
    "printed": {"ol": 4, "ova-ramp": -3, "ova-sigmoid": -3, "pc-ramp": -7, "pc-sigmoid": -3},
    "layer-table3": {"ol": 4},
    "matched": {"ol": 4, "ml": 6},
    "layer-table2": {"ml": 6, "pc-sigmoid": -3},
    "summed-table3": {"ol": 4},
    "variance-table1": {"pc-one-draw": 1},
    "variance-table2": {"pc-one-draw": 1},
}
_BY_ROW = {place[1:]: score for place, score in SCORES.items()}


@cache
def paper_plan():
    return Plan(CONFIG)


def write_records(plan, table, folder, shift=lambda column: 0):
    """Each cell gets its published mean and deviation, or 70 (3), and is moved by `shift(column)`."""
    labels = {column.method: column.label for column in table.columns}
    for cell in table.cells:
        column, place = table.columns[cell.column], table.place(cell.row, cell.column)
        score = _BY_ROW.get((place.dataset, place.classes, labels.get(column.varies, column.label)))
        mean, std = (score.mean, score.std) if score else (70, 3)
        noise = np.linspace(-1, 1, table.trials)
        noise /= noise.std(ddof=1) if table.trials > 1 else 1
        correct = np.clip(np.rint(100 * (mean + shift(column) + std * noise)), 0, 10_000)
        ((name, key),) = cell.records.items()
        spec = plan.jobs[key].spec.to_json()
        sizes = 16, len(spec["split"]["classes"] or range(3)), spec["split"]["train"], spec["ordinary"], 100
        header = Header(key, spec, list(range(table.trials)), [0.1], *sizes, "fused", {"numpy": "2"})
        runs = [Run(i, 0.1, "", "ok", 1, 0.5, int(count), 0, 10_000, 0.1) for i, count in enumerate(correct)]
        lines = [{"format": FORMAT, **vars(header)}, *map(vars, runs)]
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))


def folder_of(root, name):
    return root / "results/reference" / (name if name in READINGS else f"studies/{name}")


def write_reference(root, name, shift=lambda column: 0):
    """A reading or a study, as `save_reference` files it."""
    plan, folder = paper_plan(), folder_of(root, name)
    tables = (
        [table_of(plan, table, name) for table in PAPER]
        if name in CONFIG.readings
        else [table_of(plan, name)]
    )
    for table in tables:
        write_records(plan, table, folder, shift)
    (folder / "manifest.json").write_text(json.dumps({"format": 1, "tables": list(map(asdict, tables))}))


def study(root, name, shift=lambda column: 0):
    write_reference(root, name, shift)
    return read_result(table_of(paper_plan(), name), folder_of(root, name))


def write_repository(root):
    """Every run equals the paper, but for those in SHIFTS."""
    for name in (PUBLISHED, THEORY):
        (root / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / name, root / name)
    for name in [*READINGS, *(name for names in STUDIES.values() for name in names)]:
        write_reference(root, name, lambda column, name=name: SHIFTS.get(name, {}).get(column.method, 0))
    blocks = "".join(f"<!-- {mark} -->\nOld.\n<!-- /{mark} -->\n" for mark in ("sample", "findings"))
    (root / "README.md").write_text(f"Before.\n{blocks}After.\n")
