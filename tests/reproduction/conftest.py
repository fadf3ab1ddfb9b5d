import shutil

import pytest

from complabel.reproduction.evidence import read_reference
from reproduction.made_up import STUDIES, write_repository


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository")
    write_repository(root)
    return root


@pytest.fixture(scope="session")
def made_up(template):
    return read_reference(template, STUDIES)


@pytest.fixture
def root(template, tmp_path):
    """A repository's readings, theory, published numbers and README, for a test to change."""
    studies = shutil.ignore_patterns(*(name for names in STUDIES.values() for name in names))
    return shutil.copytree(template, tmp_path / "repository", ignore=studies)
