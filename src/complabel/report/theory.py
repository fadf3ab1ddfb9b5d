"""The verdicts on the theory's measurements."""

from dataclasses import dataclass
from functools import cached_property

from complabel.paper.theory.rates import DELTA, Rate, rates
from complabel.paper.theory.record import Estimates, Theory
from complabel.results.intervals import LEVEL, Score, weighted_sum


@dataclass(frozen=True)
class TheoryCheck:
    record: Theory
    delta: float = DELTA

    @property
    def biased(self) -> list[Estimates]:
        """The losses whose estimates miss their true risk, by t-tests with Bonferroni's correction."""
        estimates, draws = self.record.estimates, self.record.design.draws
        errors = [(item, Score(item.mean - item.risk, item.std, draws)) for item in estimates]
        return [item for item, error in errors if weighted_sum([(1, error)], LEVEL / len(estimates)).sign]

    @cached_property
    def rates(self) -> list[Rate]:
        return rates(self.record)

    @property
    def measurements(self) -> int:
        return sum(rate.values.size for rate in self.rates)

    @property
    def violations(self) -> int:
        return sum(rate.violations for rate in self.rates)
