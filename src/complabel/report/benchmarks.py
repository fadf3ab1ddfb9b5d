"""The generated parts of docs/benchmarks.md, from the committed `later_methods` and `label_models`."""

from pathlib import Path

from complabel.report.blocks import Block, Picture
from complabel.report.docs import between_marks, render_markdown, write_figure
from complabel.report.evidence import REFERENCE, Result, read_result
from complabel.report.scores import read_published
from complabel.report.sections import experiment, later
from complabel.results import reference
from complabel.util.digests import key_of
from complabel.util.files import write_text

PAGE, FIGURE = "docs/benchmarks.md", "docs/figures/label_models.png"


class Benchmarks:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.later_methods, self.label_models = self._read("later_methods"), self._read("label_models")

    def text(self) -> str:
        published, text = read_published(self.root / later.PUBLISHED), (self.root / PAGE).read_text("utf-8")
        parts: dict[str, list[Block]] = {
            "later_methods": later.blocks(self.later_methods, published),
            "label_models": [experiment.by_method(self.label_models), self.picture()],
        }
        for mark, blocks in parts.items():
            text = between_marks(text, mark, render_markdown(blocks, "figures"), self.root / PAGE)
        return text

    def picture(self) -> Picture:
        return experiment.methods_picture(self.label_models.summary)

    def fingerprint(self) -> str:
        return key_of([cell.accuracies for cell in self.label_models.summary.cells])

    def write(self) -> None:
        write_text(self.root / PAGE, self.text())
        write_figure(self.root / FIGURE, self.picture(), self.fingerprint())

    def _read(self, name: str) -> Result:
        folder = self.root / REFERENCE / name
        return read_result(reference.read_tables(folder)[0], folder)
