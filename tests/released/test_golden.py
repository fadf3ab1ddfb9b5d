"""A record's name promises its numbers, so the code must keep computing them."""

import numpy as np
import pytest

from released import golden

ADD = "run `PYTHONPATH=tests python -m released.golden`"
CHANGED = (
    "The numbers of this job have changed, but not its key, so users' old records would pass for new ones. "
    "If the change is intended, give the jobs that it affects a new version in "
    f"src/complabel/experiments/numerics.py, and then {ADD}."
)


@pytest.mark.parametrize("name", golden.planned())
def test_a_job_gives_its_stored_numbers(name):
    assert name in golden.stored(), f"This key is new. If that is intended, {ADD}."
    now, then = golden.results(name), golden.stored()[name]
    assert now["digests"] == then["digests"], CHANGED
    if then["environment"].items() <= now["environment"].items():
        assert (now["runs"], now["scores"]) == (then["runs"], then["scores"]), CHANGED
    else:  # another processor or library rounds differently
        np.testing.assert_allclose(now["scores"], then["scores"], rtol=0.01, atol=0.05, err_msg=CHANGED)
        validations, correct = ([[run[at] for run in each["runs"]] for each in (now, then)] for at in (1, 3))
        np.testing.assert_allclose(*validations, atol=0.1, err_msg=CHANGED)
        np.testing.assert_allclose(*correct, atol=2, err_msg=CHANGED)
