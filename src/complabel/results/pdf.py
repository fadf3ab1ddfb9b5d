"""Compiling LaTeX tables into one PDF."""

import re
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

from complabel.errors import ComplabelError
from complabel.files import atomic_writer

TIME_LIMIT_SECONDS = 120

_PACKAGES = ["booktabs", "graphicx", "longtable", "geometry"]
_INSTALL = "On Debian or Ubuntu: apt-get install --no-install-recommends texlive-latex-recommended"
_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{booktabs,graphicx,longtable}
\pdfinfoomitdate=1 \pdftrailerid{} \pdfsuppressptexinfo=-1 % the same tables give the same bytes
\pagestyle{empty}
\setlength{\emergencystretch}{3em}
\makeatletter\setlength{\@fptop}{0pt}\setlength{\@fpsep}{2em}\makeatother
\begin{document}
"""


def require_latex() -> None:
    """Fail, saying what to install, unless the tables can be compiled here."""
    for program in ("pdflatex", "kpsewhich"):
        if shutil.which(program) is None:
            raise ComplabelError(f"the PDF needs {program}, which is not on the PATH. {_INSTALL}")
    listing = _run(["kpsewhich", *(f"{package}.sty" for package in _PACKAGES)]).stdout
    found = {Path(line).stem for line in listing.splitlines()}
    for package in _PACKAGES:
        if package not in found:
            raise ComplabelError(f"the PDF needs the LaTeX package {package}. {_INSTALL}")


def compile_pdf(tex_files: list[Path], destination: Path) -> None:
    """Write one PDF of the tables in the order given, each from a new page."""
    if not tex_files:
        raise ComplabelError(f"there are no tables to put in {destination}")
    require_latex()
    tables = [_read(path) for path in tex_files]
    with tempfile.TemporaryDirectory(prefix="complabel-") as name:
        folder = Path(name)
        body = []
        for index, (table, number) in enumerate(zip(tables, _numbers(tables), strict=True)):
            # Copied under a plain name, since TeX cannot read every path.
            (folder / f"input{index}.tex").write_bytes(table)
            body.append(rf"\setcounter{{table}}{{{number - 1}}}\input{{input{index}}}\clearpage" + "\n")
        (folder / "tables.tex").write_text(_PREAMBLE + "".join(body) + "\\end{document}\n", encoding="ascii")
        options = ["-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"]
        done = _run(["pdflatex", *options, "tables.tex"], folder)
        if done.returncode or not (folder / "tables.pdf").exists():
            raise ComplabelError(_failure(done.stdout, tex_files))
        with atomic_writer(destination) as file:
            file.write((folder / "tables.pdf").read_bytes())


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ComplabelError(f"cannot read the table {path}: {error.strerror}") from error


def _numbers(tables: list[bytes]) -> list[int]:
    """Each table's own number. Those without one follow on from the highest."""
    pattern = re.compile(rb"^% Table number: ([0-9]+)$", re.MULTILINE)
    matches = [pattern.search(table) for table in tables]
    spare = count(1 + max((int(match[1]) for match in matches if match), default=0))
    return [int(match[1]) if match else next(spare) for match in matches]


def _run(command: list[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=TIME_LIMIT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise ComplabelError(f"{command[0]} did not finish in {TIME_LIMIT_SECONDS} seconds") from error
    except OSError as error:
        raise ComplabelError(f"cannot run {command[0]}: {error.strerror}. {_INSTALL}") from error


def _failure(log: str, tex_files: list[Path]) -> str:
    opened = re.findall(r"\(\./input([0-9]+)\.tex", log)
    subject = tex_files[int(opened[-1])] if opened else "the tables"
    errors = [line.removeprefix("! ") for line in log.splitlines() if line.startswith("! ")]
    return f"pdflatex could not compile {subject}: {errors[0] if errors else 'it wrote no pages'}"
