import os

import pytest
from hypothesis import settings

from running import snakemake

# Tests run side by side, and their arrays are too small for threads to help.
for library in ("OMP", "MKL", "OPENBLAS"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """A finished run on two cores, in a folder with an awkward name. Tests must not change it."""
    folder = tmp_path_factory.mktemp("runs") / "première exécution (1)"
    snakemake(folder)
    return folder
