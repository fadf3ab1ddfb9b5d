import shutil

import pytest


@pytest.fixture
def finished(unbroken, tmp_path):
    """A finished run without .snakemake/, as when results are moved to another machine."""
    shutil.copytree(unbroken / "results", tmp_path / "copy/results")
    return tmp_path / "copy"


@pytest.fixture
def with_state(unbroken, tmp_path):
    """A finished run as it was left."""
    return shutil.copytree(unbroken, tmp_path / "copy")
