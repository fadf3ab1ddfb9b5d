"""From the paper's text to its numbers, one departure at a time."""

from dataclasses import dataclass
from functools import cached_property

from complabel.reproduction.evidence import Evidence
from complabel.reproduction.gaps import ColumnName, gap
from complabel.results.departures import INFERRED, Departure, Trained, clauses_of
from complabel.results.intervals import Interval

NOTABLE = 2.0  # points


@dataclass(frozen=True)
class Move:
    """The columns that a departure moves notably in one direction, and the range of their moves."""

    sign: int
    columns: list[str]
    least: float
    most: float


@dataclass(frozen=True)
class Steps:
    evidence: Evidence

    @cached_property
    def gaps(self) -> dict[ColumnName, dict[int, Interval]]:
        """Each column's mean gap after 0, 1, 2, ... departures, where a run stands for that step.

        What a run was trained with decides which steps it stands for, so a column that a departure cannot
        touch needs no run of its own.
        """
        found: dict[ColumnName, dict[int, Interval]] = {name: {} for name in self.evidence.columns}
        readings = [result for results in self.evidence.readings.values() for result in results]
        for result in [*self.evidence.studies.get("steps", []), *readings]:
            for index, column in enumerate(result.table.columns):
                choices, pairs = result.choices(index), self.evidence.pairs(result, index, column.label)
                made = {n: item.is_made(choices) for n, item in enumerate(INFERRED) if item.touches(choices)}
                for count in range(len(INFERRED) + 1):
                    if all(is_made == (n < count) for n, is_made in made.items()):
                        found[next(iter(pairs)).table, column.label][count] = gap(list(pairs.values()))
        return {name: dict(sorted(steps.items())) for name, steps in found.items()}

    @cached_property
    def moves(self) -> dict[Departure, list[Move]]:
        """What each departure moves, for those that were measured on every column."""
        found = {}
        for n, departure in enumerate(INFERRED):
            if all({n, n + 1} <= steps.keys() for steps in self.gaps.values()):
                shifts = {name: steps[n + 1].value - steps[n].value for name, steps in self.gaps.items()}
                found[departure] = [
                    Move(sign, self._named(moved), min(moved.values()), max(moved.values()))
                    for sign in (1, -1)
                    if (moved := {name: sign * by for name, by in shifts.items() if sign * by >= NOTABLE})
                ]
        return found

    @property
    def largest(self) -> tuple[Departure, Move] | None:
        """The largest move of all, if every departure was measured."""
        found = [(departure, move) for departure, moves in self.moves.items() for move in moves]
        is_known = found and len(self.moves) == len(INFERRED)
        return max(found, key=lambda pair: pair[1].most) if is_known else None

    @property
    def names(self) -> list[str]:
        """A name for each step, with the reading that it amounts to, if any."""
        names = ["As printed", *(f"+ {departure.name}" for departure in INFERRED)]
        for reading in self.evidence.readings:
            if (made := self.made_by(reading)) and made == INFERRED[: len(made)]:
                names[len(made)] += f"\n= “{reading}”"
        return names

    def made_by(self, reading: str) -> list[Departure]:
        """The inferred departures that a reading's runs were trained with."""
        columns = self._choices(reading)
        return [item for item in INFERRED if any(item.touches(of) and item.is_made(of) for of in columns)]

    def numbers_of(self, reading: str) -> list[int]:
        return [INFERRED.index(departure) + 1 for departure in self.made_by(reading)]

    def other_changes(self, reading: str) -> list[str]:
        """How else a reading's runs depart from the text, as they may in a user's configuration."""
        clauses = {clause for of in self._choices(reading) for clause in clauses_of(of).values() if clause}
        return sorted(clauses - {departure.clause for departure in INFERRED})

    def _choices(self, reading: str) -> list[Trained]:
        results = self.evidence.readings[reading]
        return [result.choices(index) for result in results for index in range(len(result.table.columns))]

    def _named(self, moved: dict[ColumnName, float]) -> list[str]:
        """Name columns, and a table as a whole if all of its columns are among them."""
        partly = {table for table, method in self.gaps if (table, method) not in moved}
        names = (f"{method} in Table {n}" if n in partly else f"all of Table {n}" for n, method in moved)
        return list(dict.fromkeys(names))
