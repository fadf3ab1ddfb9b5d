"""Versions of the numerics. One is part of every job's key, in place of the text of the engines.

So an engine can be made faster without retraining anything. A change that alters a job's numbers needs a
new version for the jobs that it affects, and tests/released/test_golden.py fails until it has one.
"""

import re
from dataclasses import replace

from complabel.data.catalogue import Facts
from complabel.experiments.costs import is_long
from complabel.experiments.specs import JobSpec
from complabel.training.choice import MANY_FEATURES, is_wide
from complabel.training.recipe import Recipe
from complabel.util.digests import class_text, defines_class

# The first versions are spelt as the digests that released records carry in their keys.
TRAINING = "6341e0ccf0ef"
PARSING = "8fb249b64bb1"  # of users' data files, whose rows have no pin
SKIPPING_ZEROS = "2"  # the kernels for wide networks and for sparse rows sum in another order


def versions(spec: JobSpec, facts: Facts | None) -> list[list[JobSpec]]:
    """List the ways to get a job's runs that differ only in rounding, newest first. Any one serves."""
    if spec.engine != "plain":
        return [[each] for each in _on_fast_engines(spec, facts)]
    found = [spec.single_runs() if is_long(spec, facts) else [spec]]
    if _was_stacked(spec.recipe):
        found += [[each] for each in _on_fast_engines(replace(spec, engine="torch"), facts)]
    return found


def _on_fast_engines(spec: JobSpec, facts: Facts | None) -> list[JobSpec]:
    if spec.engine == "hybrid":
        return [spec, replace(spec, engine="torch")]
    dim = facts.dim if facts else MANY_FEATURES  # unknown until the data is downloaded
    if dim >= MANY_FEATURES if spec.engine == "fused" else is_wide(spec.recipe, spec.device):
        return [replace(spec, split=replace(spec.split, code=SKIPPING_ZEROS)), spec]
    if defines_class(spec.recipe.risk):  # a release planned one with a name in lower case as a function
        return [spec, replace(spec, engine="hybrid")]
    return [spec]


def _was_stacked(recipe: Recipe) -> bool:
    """Whether releases trained it on the torch engine, and rightly: it ignored parameters and `predict`."""
    if defines_class(recipe.risk):
        return not re.search(r"\bParameter\b|\bnn\.[A-Z]|\bdef predict\b", class_text(recipe.risk))
    return bool(recipe.model.factory) or recipe.method.is_objective
