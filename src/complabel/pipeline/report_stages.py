"""The stages from records to reports. Imports are local: the theory needs torch, the rest matplotlib."""

from pathlib import Path
from typing import Any


def measure_theory(output: str, seed: int) -> None:
    from complabel.paper.theory.measure import measure
    from complabel.paper.theory.record import Design, write_theory

    write_theory(Path(output), measure(seed, Design()))
    print(f"wrote {output}")


def report(contents: dict[str, Any], results: str, theory: str, root: str, folder: str) -> None:
    from complabel.report import evidence, page
    from complabel.report.contents import OWN, Contents

    page.remove_report(Path(folder))
    planned = Contents.from_json(contents)
    if planned.compares:
        found = evidence.read_run(planned, Path(results), Path(theory), Path(root))
        page.write_report(Path(folder), "paper", evidence=found)
    else:
        own = [evidence.read_result(table, Path(results)) for table in planned.parts[OWN]]
        page.write_report(Path(folder), "own", results=own)
    print(f"wrote {Path(folder) / page.PAGE}")


def reference_report(root: str, studies: dict[str, list[str]], folder: str) -> None:
    from complabel.report import evidence, page

    page.remove_report(Path(folder))
    page.write_report(Path(folder), "paper", evidence=evidence.read_reference(Path(root), studies))
    print(f"wrote {Path(folder) / page.PAGE}")


def reference_docs(root: str, studies: dict[str, list[str]]) -> None:
    from complabel.report import docs, evidence

    paper = docs.paper_pages(evidence.read_reference(Path(root), studies), Path(root))
    benchmarks = docs.benchmark_pages(docs.read_benchmarks(Path(root)), Path(root))
    for pages in (paper, benchmarks):
        pages.write()
    print(f"wrote {', '.join([*paper.texts, *benchmarks.texts])} and {docs.FIGURES}/")
