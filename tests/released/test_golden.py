"""A record's name promises its numbers, so the code must keep computing them."""

import numpy as np
import pytest

from complabel.methods import adapters
from complabel.paper import losses
from released import golden

ROUNDING = 1e-4  # processors from SSE4 to AVX-512 differ by up to 1.4e-5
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
    np.testing.assert_allclose(now["scores"], then["scores"], rtol=0, atol=ROUNDING, err_msg=CHANGED)
    np.testing.assert_allclose(now["runs"], then["runs"], rtol=0, atol=ROUNDING, err_msg=CHANGED)


def test_a_formula_that_is_off_by_a_hundredth_is_noticed(monkeypatch):
    monkeypatch.setitem(adapters._LOSSES, "sigmoid", lambda z: losses.sigmoid_loss(1.01 * z))
    jobs = golden.planned().items()
    name = next(name for name, (spec, _) in jobs if spec.engine == "plain" and spec.recipe.loss == "sigmoid")
    with pytest.raises(AssertionError, match="have changed"):
        test_a_job_gives_its_stored_numbers(name)
