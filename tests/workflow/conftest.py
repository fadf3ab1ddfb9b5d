import shutil

import pytest

from pipeline import snakemake


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """A finished run on two cores, in a folder with an awkward name. Tests must not change it."""
    folder = tmp_path_factory.mktemp("runs") / "première exécution (1)"
    output = snakemake(folder).stdout
    (folder / "console.txt").write_text(output, encoding="utf-8")
    return folder


@pytest.fixture
def finished(unbroken, tmp_path):
    """A copy of it without .snakemake/, as when results are moved to another machine."""
    shutil.copytree(unbroken / "results", tmp_path / "copy/results")
    return tmp_path / "copy"
