"""The files that the rules and the stages share. Those with a key never change their content."""

import json
from collections.abc import Mapping
from pathlib import Path

from complabel.util.digests import key_of
from complabel.util.files import write_text

RESULTS, STATE = "results", ".snakemake"
DATA = RESULTS + "/data/{dataset}-{key}.npz"
KERNELS = RESULTS + "/kernels/{key}.compiled"
PREPARED = RESULTS + "/prepared"  # rows and labels, kept only until the run has succeeded
ORDER = PREPARED + "/{batch}.json"
RECEIPT = STATE + "/receipts/{batch}.json"
DETAILS = RESULTS + "/details/{experiment}/index.json"
SUMMARY = RESULTS + "/summaries/{experiment}/{key}.json"


def data_path(dataset: str, identity: str) -> str:
    return DATA.format(dataset=dataset, key=key_of([dataset, identity]))


def modified(path: str) -> int | None:
    """In nanoseconds, or None if there is no such file."""
    try:
        return Path(path).stat().st_mtime_ns
    except FileNotFoundError:
        return None


def write_receipt(path: str, times: Mapping[str, int | None]) -> None:
    """`times` says when each record of a batch was written."""
    write_text(Path(path), json.dumps(times, indent=0))
