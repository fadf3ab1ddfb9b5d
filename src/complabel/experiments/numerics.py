"""Versions of the numerics. One is part of every job's key, in place of the text of the engines.

So an engine can be made faster without retraining anything. A change that alters a job's numbers needs a
new version for the jobs that it affects, and tests/released/test_golden.py fails until it has one.
"""

from dataclasses import replace

from complabel.data.catalogue import Facts
from complabel.experiments.specs import JobSpec
from complabel.training.choice import MANY_FEATURES, is_wide
from complabel.util.digests import defines_class

# The first versions are spelt as the digests that released records carry in their keys.
TRAINING = "6341e0ccf0ef"
PARSING = "8fb249b64bb1"  # of users' data files, whose rows have no pin
SKIPPING_ZEROS = "2"  # the kernels for wide networks and for sparse rows sum in another order


def versions(spec: JobSpec, facts: Facts | None) -> list[JobSpec]:
    """List the job under each version that differs only in rounding, newest first. Any record serves."""
    if spec.engine == "hybrid":
        return [spec, replace(spec, engine="torch")]
    if spec.engine == "plain":
        return [spec]
    dim = facts.dim if facts else MANY_FEATURES  # unknown until the data is downloaded
    if dim >= MANY_FEATURES if spec.engine == "fused" else is_wide(spec.recipe, spec.device):
        return [replace(spec, split=replace(spec.split, code=SKIPPING_ZEROS)), spec]
    if defines_class(spec.recipe.risk):  # a release planned one with a name in lower case as a function
        return [spec, replace(spec, engine="hybrid")]
    return [spec]
