import os
import sys

import pytest
from hypothesis import settings

from running import snakemake

# Tests run side by side, and their arrays are too small for threads to help.
for library in ("OMP", "MKL", "OPENBLAS"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_torch():
    """A layer that a test builds has the same weights in every run, whichever tests ran before it."""
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """A finished run on two cores, in a folder with an awkward name. Tests must not change it."""
    folder = tmp_path_factory.mktemp("runs") / "première exécution (1)"
    snakemake(folder)
    return folder


@pytest.fixture
def users_module(tmp_path, monkeypatch):
    """A function that writes a user's module into a new working folder. It is forgotten after the test."""
    names = []

    def write(name, text):
        (tmp_path / f"{name}.py").write_text(text, encoding="utf-8")
        names.append(name)

    monkeypatch.chdir(tmp_path)
    yield write
    for name in names:
        sys.modules.pop(name, None)
