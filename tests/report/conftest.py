import shutil

import pytest

from report.made_up import write_repository


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository")
    write_repository(root)
    return root


@pytest.fixture
def root(template, tmp_path):
    """A repository's reference folder, published numbers and README, for a test to change."""
    return shutil.copytree(template, tmp_path / "repository")
