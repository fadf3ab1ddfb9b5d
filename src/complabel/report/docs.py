"""The report in Markdown: docs/reproduction.md, its figures, and the findings in the README."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from complabel.errors import ComplabelError
from complabel.report.blocks import Block, Detail, Grid, Heading, Picture, Points, Strong
from complabel.report.evidence import Evidence
from complabel.report.figures.style import save
from complabel.report.outline import PAPER_TITLE, paper_report
from complabel.report.sections import findings
from complabel.results.tables.markdown import escape
from complabel.util.digests import key_of
from complabel.util.files import atomic_writer, write_text

README, SHORT_FORM, FIGURES = "README.md", "docs/reproduction.md", "docs/figures"
_NOTICE = (
    "<!-- Generated from results/reference/ by `snakemake --cores 1 reference_docs`. Edit "
    "src/complabel/report/. -->"
)


def texts(evidence: Evidence, root: Path) -> dict[Path, str]:
    """What the two documents under `root` should hold."""
    return {root / SHORT_FORM: _short_form(evidence), root / README: _readme(evidence, root / README)}


def figures(evidence: Evidence, root: Path) -> dict[Path, Picture]:
    shown = (block for block in paper_report(evidence, every_cell=False) if isinstance(block, Picture))
    return {root / FIGURES / f"{picture.name}.png": picture for picture in shown}


def fingerprint(evidence: Evidence) -> str:
    """Noted in each PNG to show that it is current, since its pixels depend on matplotlib's version."""
    numbers = [[cell.accuracies for cell in result.summary.cells] for result in evidence.results]
    return key_of([numbers, repr(evidence.published), repr(evidence.theory)])


def write_docs(evidence: Evidence, root: Path) -> None:
    documents = texts(evidence, root)
    for path, picture in figures(evidence, root).items():
        write_figure(path, picture, fingerprint(evidence))
    for path, text in documents.items():
        write_text(path, text)


def write_figure(path: Path, picture: Picture, source: str) -> None:
    with atomic_writer(path) as file:
        file.write(save(picture.draw, ("png",), source)["png"])


def between_marks(text: str, mark: str, body: str, path: Path) -> str:
    """The text of `path`, with `body` in place of what stood between the two comments named `mark`."""
    opening, closing = f"<!-- {mark} -->", f"<!-- /{mark} -->"
    before, _, rest = text.partition(opening + "\n")
    _, found, after = rest.partition(closing)
    if not found:
        raise ComplabelError(f"{path} needs the line {opening} and, after it, the line {closing}")
    return f"{before}{opening}\n{body}{closing}{after}"


def _short_form(evidence: Evidence) -> str:
    body = render_markdown(paper_report(evidence, every_cell=False), "figures")
    manual = Path(__file__).with_name("manual.md").read_text(encoding="utf-8")
    return f"{_NOTICE}\n\n# {PAPER_TITLE}\n\n{body}\n{manual}"


def _readme(evidence: Evidence, path: Path) -> str:
    body = render_markdown(findings.blocks(evidence), FIGURES)
    return between_marks(path.read_text(encoding="utf-8"), "findings", body, path)


def render_markdown(blocks: Sequence[Block], figures: str) -> str:
    """`figures` is the path from the document to its PNG files."""
    return "\n\n".join(_block(block, figures) for block in blocks if not isinstance(block, Detail)) + "\n"


def _block(block: str | Heading | Points | Grid | Picture, figures: str) -> str:
    match block:
        case Heading(text):
            return f"## {escape(text)}"
        case Points(items):
            return "\n".join(_wrapped(item, "- ") for item in items)
        case Grid(headings, rows):
            lines = [map(escape, headings), ["---"] * len(headings), *(map(_entry, row) for row in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Picture(name, caption):
            return f"![{escape(caption.partition('. ')[0])}]({figures}/{name}.png)\n\n{_wrapped(caption)}"
    return _wrapped(block)


def _entry(text: str) -> str:
    # Brackets around an interval open no link, and read better unescaped.
    plain = escape(text) if "](" in text else escape(text).replace("\\[", "[").replace("\\]", "]")
    return f"**{plain}**" if isinstance(text, Strong) else plain


def _wrapped(text: str, mark: str = "") -> str:
    return textwrap.fill(
        escape(text), 120, initial_indent=mark, subsequent_indent=" " * len(mark), break_on_hyphens=False
    )
