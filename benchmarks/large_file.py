"""Processor time and peak memory of `complabel fit` on a large CSV file: python -m benchmarks.large_file"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import csv

COLUMNS, CLASSES, BLOCK = 50, 10, 20_000
MAX_BYTES, MAX_RATIO = 1.5e9, 2
BY_HAND = """
import sys, pandas, complabel
rows = pandas.read_csv(sys.argv[1])
labels = rows.pop("not")
complabel.ComplementaryClassifier(random_state=0).fit(rows, labels)
"""


def write_file(path: Path, rows: int) -> None:
    """Gaussian classes with four decimals, and one uniform complementary label a row."""
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 0.5, (CLASSES, COLUMNS))
    with path.open("wb") as file:
        for start in range(0, rows, BLOCK):
            true = rng.integers(CLASSES, size=min(BLOCK, rows - start))
            x = rng.normal(centres[true]).round(4)
            columns = {f"x{at}": x[:, at] for at in range(COLUMNS)}
            columns["not"] = (true + rng.integers(1, CLASSES, len(true))) % CLASSES
            csv.write_csv(pyarrow.table(columns), file, csv.WriteOptions(include_header=not start))


def measure(*arguments: str) -> tuple[float, int]:
    """Seconds and bytes of a fresh Python process."""
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *arguments], os.environ), 0)
    if status:
        raise SystemExit(f"failed: python {' '.join(arguments)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/rows.csv"
        write_file(Path(path), 5000)
        measure("-c", BY_HAND, path)  # compiles the kernels, which a machine does only once
        write_file(Path(path), rows)
        ours = measure("-m", "complabel", "fit", path, "--not", "not", "--out", f"{folder}/model")
        by_hand = measure("-c", BY_HAND, path)
    for name, (seconds, peak) in {"complabel fit": ours, "pandas.read_csv and fit": by_hand}.items():
        print(f"{name}, {rows:,} rows by {COLUMNS} columns: {seconds:.1f} s, {peak / 1e9:.2f} GB")
    ratio = ours[0] / by_hand[0]
    print(f"ratio of the times: {ratio:.2f} (the bars: {MAX_RATIO}, and {MAX_BYTES / 1e9:g} GB)")
    return int(ratio > MAX_RATIO or ours[1] >= MAX_BYTES)


if __name__ == "__main__":
    sys.exit(main())
