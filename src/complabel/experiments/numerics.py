"""Versions of the numerics. One is part of every job's key, in place of the text of the training code.

So code can be moved, renamed or made faster without retraining anything. A change that alters a job's numbers
needs a new version for the jobs that it affects, and tests/released/test_golden.py fails until it has one.
"""

from dataclasses import replace

from complabel.data.catalogue import Facts
from complabel.experiments.specs import JobSpec
from complabel.training.engines import MANY_FEATURES, is_wide

# The first versions are spelt as the digests that released records carry in their keys.
TRAINING = "6341e0ccf0ef"
PARSING = "8fb249b64bb1"  # of users' data files, whose rows have no pin
SKIPPING_ZEROS = "2"  # the kernels for wide networks and for sparse rows sum in another order


def versions(spec: JobSpec, facts: Facts | None) -> list[JobSpec]:
    """The job under each version that differs only in rounding, newest first. A record of any will do."""
    if spec.engine == "hybrid":
        return [spec, replace(spec, engine="torch")]
    dim = facts.dim if facts else MANY_FEATURES  # unknown until the data is downloaded
    if dim >= MANY_FEATURES if spec.engine == "fused" else is_wide(spec.recipe, spec.device):
        return [replace(spec, split=replace(spec.split, code=SKIPPING_ZEROS)), spec]
    return [spec]
