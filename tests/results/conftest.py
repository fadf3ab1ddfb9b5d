import shutil
import subprocess

import pytest

from complabel.errors import ComplabelError
from complabel.results.pdf import require_latex


@pytest.fixture(scope="session")
def pdflatex():
    """A function that compiles paper.tex in a folder, and returns TeX's log."""
    try:
        require_latex()
    except ComplabelError as error:
        pytest.skip(str(error))

    def run(folder):
        command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "paper.tex"]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
        return (folder / "paper.log").read_text(encoding="utf-8", errors="replace")

    return run


@pytest.fixture(scope="session")
def pdftotext(pdflatex):
    if shutil.which("pdftotext") is None:
        pytest.skip("reading a PDF needs pdftotext, from poppler-utils")
    return lambda path, *options: subprocess.check_output(
        ["pdftotext", *options, path, "-"], encoding="utf-8"
    )
