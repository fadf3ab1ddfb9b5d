import os

import pytest

import pipeline


@pytest.fixture(scope="session")
def local_tables(tmp_path_factory):
    """The tiny configuration's tables from a plain local run."""
    folder = tmp_path_factory.mktemp("local")
    pipeline.snakemake(folder)
    return pipeline.tables(folder)


@pytest.fixture(autouse=True)
def _only_the_throw_away_slurm(request):
    """These tests hold and cancel jobs, which they must never do on a real cluster."""
    if request.node.get_closest_marker("cluster") and "COMPLABEL_TEST_SLURM" not in os.environ:
        pytest.skip("needs the throw-away Slurm of `make test-cluster`")
