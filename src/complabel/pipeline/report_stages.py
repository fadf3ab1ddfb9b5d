"""The stages from records to reports. Imports are local: the theory needs torch, the rest matplotlib."""

from pathlib import Path
from typing import Any


def measure_theory(output: str, seed: int) -> None:
    from complabel.paper.theory.measure import measure
    from complabel.paper.theory.record import Design, write_theory

    write_theory(Path(output), measure(seed, Design()))
    print(f"wrote {output}")


def report(contents: dict[str, Any], results: str, theory: str, root: str, folder: str) -> None:
    from complabel.report import evidence, outline
    from complabel.report.contents import OWN, Contents
    from complabel.report.page import PAGE, remove_report, write_report

    remove_report(Path(folder))
    planned = Contents.from_json(contents)
    if planned.compares:
        found = evidence.read_run(planned, Path(results), Path(theory), Path(root))
        write_report(outline.PAPER_TITLE, outline.paper_report(found), Path(folder))
    else:
        own = [evidence.read_result(table, Path(results)) for table in planned.parts[OWN]]
        write_report(outline.OWN_TITLE, outline.own_report(own), Path(folder))
    print(f"wrote {Path(folder) / PAGE}")


def reference_report(root: str, studies: dict[str, list[str]], folder: str) -> None:
    from complabel.report import evidence, outline
    from complabel.report.page import PAGE, remove_report, write_report

    remove_report(Path(folder))
    found = evidence.read_reference(Path(root), studies)
    write_report(outline.PAPER_TITLE, outline.paper_report(found), Path(folder))
    print(f"wrote {Path(folder) / PAGE}")


def reference_docs(root: str, studies: dict[str, list[str]]) -> None:
    from complabel.report import benchmarks, docs, evidence

    docs.write_docs(evidence.read_reference(Path(root), studies), Path(root))
    benchmarks.Benchmarks(Path(root)).write()
    print(f"wrote {docs.SHORT_FORM}, {benchmarks.PAGE}, {docs.FIGURES}/ and the findings in {docs.README}")
