"""The stages from records to reports. Imports are local: the theory needs torch, the rest matplotlib."""

from pathlib import Path
from typing import Any


def theory(output: Path, seed: int) -> None:
    """Measure the estimator's bias and errors on a known distribution."""
    from complabel.paper.theory.measure import measure
    from complabel.paper.theory.record import Design, write_theory

    write_theory(output, measure(seed, Design()))
    print(f"wrote {output}")


def report(root: Path, results: Path, theory: Path, folder: Path, contents: dict[str, Any]) -> None:
    """Report on the records in a results folder. Only a report on the paper's tables reads the theory."""
    from complabel.report import evidence, page
    from complabel.report.contents import OWN, Contents

    planned = Contents.from_json(contents)
    if planned.compares:
        page.write_report(folder, "paper", evidence=evidence.read_run(planned, results, theory, root))
    else:
        own = [evidence.read_result(table, results) for table in planned.parts[OWN]]
        page.write_report(folder, "own", results=own)
    print(f"wrote {folder / page.PAGE}")


def reference_report(root: Path, folder: Path, studies: dict[str, list[str]]) -> None:
    """Report on the committed records."""
    from complabel.report import evidence, page

    page.write_report(folder, "paper", evidence=evidence.read_reference(root, studies))
    print(f"wrote {folder / page.PAGE}")
