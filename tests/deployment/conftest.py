import os

import pytest

import running


@pytest.fixture(scope="session")
def local_tables(unbroken):
    return running.tables(unbroken)


@pytest.fixture(autouse=True)
def _only_the_throw_away_slurm(request):
    """These tests hold and cancel jobs, which they must never do on a real cluster."""
    if request.node.get_closest_marker("cluster") and "COMPLABEL_TEST_SLURM" not in os.environ:
        pytest.skip("needs the throw-away Slurm of `make test-cluster`")
