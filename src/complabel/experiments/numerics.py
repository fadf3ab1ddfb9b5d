"""Versions of the numerics. One is part of every job's key, in place of the text of the training code.

So code can be moved, renamed or made faster without retraining anything. A change that alters a job's numbers
needs a new version for the jobs that it affects, and tests/released/test_golden.py fails until it has one.
"""

from dataclasses import replace

from complabel.experiments.specs import JobSpec
from complabel.training.engines import is_wide

# The first versions are spelt as the digests that released records carry in their keys.
TRAINING = "6341e0ccf0ef"
PARSING = "8fb249b64bb1"  # of users' data files, whose rows have no pin
WIDE_TRAINING = "2"  # the kernels for wide networks sum in another order than torch


def versions(spec: JobSpec) -> list[JobSpec]:
    """The job under each version that differs only in rounding, newest first. A record of any will do."""
    if spec.engine == "hybrid":
        return [spec, replace(spec, engine="torch")]
    if is_wide(spec.recipe, spec.device):
        return [replace(spec, split=replace(spec.split, code=WIDE_TRAINING)), spec]
    return [spec]
