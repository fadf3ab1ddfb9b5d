"""Where the workflow's own files are: inside the package in a wheel, and above src/ in a clone."""

from pathlib import Path

from complabel.errors import ComplabelError

_PACKAGE = Path(__file__).resolve().parents[1]


def workflow_root() -> Path:
    """The folder with Snakefile, config/, workflow/, profiles/, envs/ and results/reference/."""
    for folder in (_PACKAGE / "bundled", _PACKAGE.parents[1]):
        if (folder / "Snakefile").is_file():
            return folder
    raise ComplabelError(f"the installation in {_PACKAGE} has no Snakefile; install complabel again")
