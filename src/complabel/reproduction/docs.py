"""The parts of the README and docs/ that are generated from the committed records."""

from dataclasses import dataclass, replace
from pathlib import Path

from complabel.errors import ComplabelError
from complabel.files import write_text
from complabel.keys import key_of
from complabel.methods.registry import REGISTRY
from complabel.reproduction.evidence import REFERENCE, Evidence, Result, read_result
from complabel.reproduction.templating import Document, fill
from complabel.results import reference
from complabel.results.figures.style import Drawing, write_figure
from complabel.results.layout import Presentation
from complabel.results.published import cells_of

README, REPRODUCTION = "README.md", "docs/reproduction.md"
BENCHMARKS, METHODS, FIGURES = "docs/benchmarks.md", "docs/methods.md", "docs/figures"
PUBLISHED = {
    "later_methods": "liu2023",
    "later_methods_fashion": "liu2023",
    "real_labels": "plench",
    "convolutional": "scarce",
}


@dataclass(frozen=True)
class Pages:
    root: Path
    texts: dict[str, str]  # what each page should hold, by its path from the root
    figures: dict[str, Drawing]
    fingerprint: str  # noted in each PNG to show that it is current, since its pixels depend on matplotlib

    def write(self) -> None:
        for name, draw in self.figures.items():
            write_figure(draw, self.root / FIGURES, name, ["png"], self.fingerprint)
        for page, text in self.texts.items():
            write_text(self.root / page, text)


def paper_pages(evidence: Evidence, root: Path) -> Pages:
    page = fill("reproduction", evidence=evidence)
    blocks = {mark: fill(mark, FIGURES, evidence) for mark in ("sample", "findings")}
    texts = {REPRODUCTION: page.text, README: _with_blocks(root / README, blocks)}
    numbers = [[cell.accuracies for cell in result.summary.cells] for result in evidence.results]
    fingerprint = key_of([numbers, repr(evidence.published), repr(evidence.theory)])
    return Pages(root, texts, page.figures | blocks["findings"].figures, fingerprint)


def benchmark_pages(results: dict[str, Result], root: Path) -> Pages:
    blocks = {
        name: fill("published" if results[name].table.has_spread else "one_trial", result=results[name])
        for name in PUBLISHED
    }
    blocks["label_models"] = fill("label_models", result=results["label_models"])
    texts = {
        BENCHMARKS: _with_blocks(root / BENCHMARKS, blocks),
        METHODS: _with_blocks(root / METHODS, {"methods": Document(methods_table(), {})}),
    }
    fingerprint = key_of([cell.accuracies for cell in results["label_models"].summary.cells])
    return Pages(root, texts, blocks["label_models"].figures, fingerprint)


def methods_table() -> str:
    rows = [["Name", "Source", "Loss", "Uses", "Several labels", "Choices"], ["---"] * 6]
    for name, spec in REGISTRY.items():
        uses = "T⁻¹" if spec.inverts_matrix else "T" if spec.uses_matrix else ""
        several = "" if spec.is_supervised else "own form" if spec.several_labels else "pairs"
        choices = [f"`loss`: {', '.join(spec.losses)}"] if spec.losses else []
        choices += [f"`{option}`: {default:g}" for option, default in spec.options.items()]
        rows.append([f"`{name}`", spec.citation, spec.formula, uses, several, "; ".join(choices)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def read_benchmarks(root: Path) -> dict[str, Result]:
    """Read the committed benchmarks, each with the published numbers that it is compared with."""
    results = {}
    for name in (*PUBLISHED, "label_models"):
        (table,) = reference.read_tables(root / REFERENCE / name)
        if name in PUBLISHED:
            cells = cells_of(table, root / f"config/published/{PUBLISHED[name]}.csv")
            published = [{"mean": cell.mean, "std": cell.std, "trials": cell.trials} for cell in cells]
            table = replace(table, presentation=Presentation(published=published))
        results[name] = read_result(table, root / REFERENCE / name)
    return results


def _with_blocks(path: Path, blocks: dict[str, Document]) -> str:
    """A page's text, with each block in place of what stood between the two comments that name it."""
    text = path.read_text(encoding="utf-8")
    for mark, block in blocks.items():
        opening, closing = f"<!-- {mark} -->", f"<!-- /{mark} -->"
        before, _, rest = text.partition(opening + "\n")
        _, found, after = rest.partition(closing)
        if not found:
            raise ComplabelError(f"{path} needs the line {opening} and, after it, the line {closing}")
        text = f"{before}{opening}\n{block.text}{closing}{after}"
    return text
