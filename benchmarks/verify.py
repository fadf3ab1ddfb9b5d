"""Train three cells of each reading again and compare them with the committed runs: `make verify`."""

import argparse
import sys
from dataclasses import replace

from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.paper_cells import ROOT, Name, load_rows, paper_specs
from complabel.errors import ComplabelError
from complabel.experiments.records import Record, Run, read_record
from complabel.experiments.runs import train_job
from complabel.report.contents import READINGS
from complabel.results.reference import read_tables
from complabel.results.selection import Candidate, select
from complabel.util.environment import describe_environment

CELLS = [
    Name("table1", "mnist", "3", "ova-ramp"),
    Name("table2", "pendigits", "1-5", "pl"),
    Name("table3", "letter", "6-10", "ol-cl"),
]
LEVEL = 0.01 / (len(CELLS) * len(READINGS))


def verify(reading: str, mirror: str | None) -> bool:
    folder, specs = ROOT / "results/reference" / reading, paper_specs(reading)
    paths = {Name.of(table, cell): cell.records for table in read_tables(folder) for cell in table.cells}
    verdicts = []
    for name in CELLS:
        ((path, key),) = paths[name].items()
        with threadpool_limits(1):
            runs = train_job(specs[name], *load_rows(specs[name], mirror))
        # Another version of the numerics rounds differently, as another processor does.
        environment = describe_environment() if specs[name].key == key else {}
        agrees, account = compare(read_record(folder / path, key), runs, environment)
        print(f"{'ok' if agrees else 'DIFFERS'}: {reading} {name}: {account}", flush=True)
        verdicts.append(agrees)
    return all(verdicts)


def compare(committed: Record, runs: list[Run], environment: dict[str, str]) -> tuple[bool, str]:
    timeless = [{replace(run, seconds=0) for run in each} for each in (committed.runs, runs)]
    if timeless[0] == timeless[1]:
        return True, f"all {len(runs)} runs are identical"
    if environment.items() >= committed.header.environment.items():
        return False, f"{len(timeless[0] ^ timeless[1]) // 2} runs differ on the same processor and libraries"
    old, new = accuracies(committed.runs), accuracies(runs)
    p_value = 1.0 if old == new else stats.ttest_ind(old, new, equal_var=False).pvalue
    means = f"mean {stats.tmean(new):.1f} against {stats.tmean(old):.1f}"
    return bool(p_value >= LEVEL), f"another processor or version; {means}, Welch p = {p_value:.2g}"


def accuracies(runs: list[Run]) -> list[float]:
    found = []
    for trial in sorted({run.trial for run in runs}):
        own = {run.weight_decay: run for run in runs if run.trial == trial}
        choice = select(
            (Candidate(run.weight_decay, run.best_step, run.validation) for run in own.values()), "a trial"
        )
        found.append(100 * own[choice.weight_decay].test_correct / own[choice.weight_decay].test_count)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", help="a folder or URL with the publishers' files")
    try:
        verdicts = [verify(reading, parser.parse_args().mirror) for reading in READINGS]
        sys.exit(0 if all(verdicts) else 1)
    except ComplabelError as error:
        sys.exit(f"error: {error}")
