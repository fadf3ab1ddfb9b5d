"""What the report's rules ask of the plan."""

from dataclasses import asdict
from typing import Any

from complabel.paper.theory.record import CODE as THEORY_CODE
from complabel.pipeline.steps import RESULTS
from complabel.pipeline.wiring import Wiring, short_errors
from complabel.report.contents import Contents, choose_contents
from complabel.util.digests import code_digest, key_of


class ReportWiring:
    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.studies = wiring.config.report.model_dump()
        self.theory = f"{RESULTS}/theory/{key_of([wiring.config.seed, code_digest(THEORY_CODE)])}.json"

    def inputs(self, wildcards: Any) -> list[str]:
        """Records, not summaries: an experiment keeps the summary of only one reading at a time."""
        contents = self._contents()
        records = [f"{RESULTS}/{name}" for name in contents.records()]
        return [*records, self.theory] if contents.compares else records

    def contents_as_json(self) -> dict[str, Any]:
        return asdict(self._contents())

    def _contents(self) -> Contents:
        wiring = self.wiring
        with short_errors():
            return choose_contents(wiring.plan.table, wiring.config.run, self.studies, wiring.root)
