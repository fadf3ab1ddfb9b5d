"""The order of the report's sections."""

from collections.abc import Sequence

from complabel.report.blocks import Block, Heading
from complabel.report.evidence import Evidence, Result
from complabel.report.scores import Scores
from complabel.report.sections import background, comparison, experiment, findings, later, studies, theory

PAPER_TITLE = "Does “Learning from Complementary Labels” reproduce?"
OWN_TITLE = "Experiments with complementary labels"
_SUBJECT = (
    "This compares Tables 1-3 and the theory of Ishida, Niu, Hu and Sugiyama (NeurIPS 2017) with our runs."
)


def paper_report(evidence: Evidence, every_cell: bool = True) -> list[Block]:
    return [
        Heading("Findings"),
        _SUBJECT,
        *findings.blocks(evidence),
        *background.readings(),
        *comparison.by_method(evidence),
        *comparison.by_claim(evidence),
        *(comparison.by_cell(evidence) if every_cell else []),
        *studies.sensitivity(evidence),
        *studies.alpha(evidence),
        *studies.explanations(evidence),
        *theory.blocks(evidence.theory),
        *background.rules(),
        *background.provenance(evidence.results),
    ]


def own_report(results: Sequence[Result], later_published: Scores) -> list[Block]:
    return [
        "Only the paper's three tables, run together, and later_methods are compared with published numbers.",
        *(
            block
            for result in results
            for block in [*experiment.blocks(result), *later.blocks(result, later_published)]
        ),
        *background.provenance(results),
    ]
