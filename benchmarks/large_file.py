"""Processor time and peak memory of `complabel fit` on large CSV files: python -m benchmarks.large_file"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import csv

COLUMNS, CLASSES, BLOCK = 50, 10, 20_000
MAX_BYTES, MAX_RATIO = 2e9, 11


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


def measure(rows: int) -> tuple[float, int]:
    """Seconds and bytes of a fresh process with the default options."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        write_file(path, rows)
        command = ["-m", "complabel", "fit", str(path), "--not", "not", "--out", f"{folder}/model"]
        _, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *command], os.environ), 0)
    if status:
        raise SystemExit(f"fit failed on {rows:,} rows")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="compared with a tenth as many")
    large = parser.parse_args().rows
    results = {rows: measure(rows) for rows in (large // 10, large)}
    for rows, (seconds, peak) in results.items():
        print(f"{rows:>9,} rows by {COLUMNS} columns: {seconds:6.1f} s, {peak / 1e9:.2f} GB")
    ratio = results[large][0] / results[large // 10][0]
    print(f"ratio of the times: {ratio:.1f} (the bars: {MAX_RATIO}, and {MAX_BYTES / 1e9:g} GB)")
    return int(ratio > MAX_RATIO or results[large][1] >= MAX_BYTES)


if __name__ == "__main__":
    sys.exit(main())
