"""The committed benchmarks, and the pages that are generated from them."""

from dataclasses import replace

import pytest

from complabel.report import benchmarks
from complabel.report.sections import later
from complabel.results.layout import Presentation
from pipeline import ROOT
from planning import assert_trained_as_planned, plan_of


@pytest.fixture(scope="module")
def committed():
    return benchmarks.Benchmarks(ROOT)


def test_the_pages_are_what_the_records_give(committed):
    for path, text in committed.texts().items():
        assert path.read_text(encoding="utf-8") == text, "run `snakemake --cores 1 reference_docs`"
    assert committed.fingerprint().encode() in (ROOT / benchmarks.FIGURE).read_bytes()


def test_the_records_are_those_of_the_configured_experiments(committed):
    plan = plan_of({"run": list(committed.results)})
    for result in committed.results.values():
        assert_trained_as_planned(result, plan)


def test_a_mean_far_from_its_published_one_is_named(committed):
    result = committed.results["later_methods"]

    def beside(published):
        table = replace(result.table, presentation=Presentation(published=published))
        return later.blocks(replace(result, summary=replace(result.summary, table=table)))

    ours = [{"mean": cell.mean, "std": cell.std, "trials": 3} for cell in result.summary.cells]
    ours[12]["mean"] += 4
    summary, grid, _ = beside(ours)
    assert summary.startswith("13 of the 14 means") and summary.endswith("off: OP on MNIST mlp at −4.0.")
    assert len(grid.rows) == 14
    assert beside([]) == beside([each | {"std": None} for each in ours]) == []
