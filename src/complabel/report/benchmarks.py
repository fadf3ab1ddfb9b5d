"""The generated parts of docs/benchmarks.md, from the committed runs, and of docs/methods.md."""

from dataclasses import replace
from pathlib import Path

from complabel.methods.registry import REGISTRY
from complabel.report.blocks import Block, Picture
from complabel.report.docs import between_marks, render_markdown, write_figure
from complabel.report.evidence import REFERENCE, Result, read_result
from complabel.report.sections import experiment, later
from complabel.results import reference
from complabel.results.layout import Presentation
from complabel.results.published import cells_of
from complabel.util.digests import key_of
from complabel.util.files import write_text

PAGE, FIGURE, METHODS_PAGE = "docs/benchmarks.md", "docs/figures/label_models.png", "docs/methods.md"
PUBLISHED = {"later_methods": "liu2023", "later_methods_fashion": "liu2023", "real_labels": "plench"}


class Benchmarks:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.results = {name: self._read(name) for name in (*PUBLISHED, "label_models")}

    def texts(self) -> dict[Path, str]:
        """What the two pages should hold."""
        parts: dict[str, list[Block]] = {name: later.blocks(self.results[name]) for name in PUBLISHED}
        parts["label_models"] = [experiment.by_method(self.results["label_models"]), self.picture()]
        bodies = {PAGE: {mark: render_markdown(blocks, "figures") for mark, blocks in parts.items()}}
        bodies[METHODS_PAGE] = {"methods": methods_table()}
        texts = {}
        for page, of_page in bodies.items():
            path = self.root / page
            texts[path] = path.read_text(encoding="utf-8")
            for mark, body in of_page.items():
                texts[path] = between_marks(texts[path], mark, body, path)
        return texts

    def picture(self) -> Picture:
        return experiment.methods_picture(self.results["label_models"].summary)

    def fingerprint(self) -> str:
        return key_of([cell.accuracies for cell in self.results["label_models"].summary.cells])

    def write(self) -> None:
        for path, text in self.texts().items():
            write_text(path, text)
        write_figure(self.root / FIGURE, self.picture(), self.fingerprint())

    def _read(self, name: str) -> Result:
        folder = self.root / REFERENCE / name
        (table,) = reference.read_tables(folder)
        if name in PUBLISHED:
            cells = cells_of(table, self.root / f"config/published/{PUBLISHED[name]}.csv")
            published = [{"mean": cell.mean, "std": cell.std, "trials": cell.trials} for cell in cells]
            table = replace(table, presentation=Presentation(published=published))
        return read_result(table, folder)


def methods_table() -> str:
    rows = [["Name", "Source", "Loss", "Uses", "Several labels", "Choices"], ["---"] * 6]
    for name, spec in REGISTRY.items():
        uses = "T⁻¹" if spec.inverts_matrix else "T" * spec.uses_matrix
        choices = [f"`loss`: {', '.join(spec.losses)}"] * bool(spec.losses)
        choices += [f"`{option}`: {default:g}" for option, default in spec.options.items()]
        rows.append(
            [f"`{name}`", spec.citation, spec.formula, uses, "yes" * spec.several_labels, "; ".join(choices)]
        )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
