"""The files that the rules plan."""

import pytest

from complabel.errors import ComplabelError
from complabel.pipeline.steps import Steps
from pipeline import TINY
from planning import keys, plan_of


def test_a_cluster_job_finds_its_key_past_experiments_that_do_not_suit_the_run():
    key = keys(plan_of(TINY, "engine: fused"), "tiny")[0]
    steps = Steps(plan_of(TINY, "{engine: fused, run: table1}"))
    assert steps.step(key).key == key
    with pytest.raises(ComplabelError, match="no experiment has the job 0123456789ab"):
        steps.step("0123456789ab")
