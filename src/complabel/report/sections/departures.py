"""From the paper's text to its numbers, one departure at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from complabel.report.blocks import Block, Grid, Heading, Picture, interval_text, quoted
from complabel.report.evidence import Choices, Evidence
from complabel.report.figures.accuracy import steps_figure
from complabel.report.gaps import ColumnName, Interval, column_name, gap
from complabel.util.prose import listed

NOTABLE = 2.0  # points


@dataclass(frozen=True)
class Departure:
    name: str
    reading: str  # the first that makes it
    printed: str
    instead: str  # the subject of a sentence
    made: Callable[[Choices], bool]
    touches: Callable[[Choices], bool] = lambda choices: True


DEPARTURES = [
    Departure(
        "Shared hidden layer",
        "matched",
        "Each class has a network with 3 hidden units",
        "Sharing one hidden layer among the classes",
        made=lambda choices: not choices["per_class"],
        touches=lambda choices: choices["hidden"] > 0,
    ),
    Departure(
        "Validation by counting",
        "matched",
        "Validation estimates the risk with the zero-one loss",
        "Validating by how many predictions contradict their label",
        made=lambda choices: choices["validation"] == "hits",
    ),
    Departure(
        "No factor K−1",
        "matched",
        "The complementary loss is multiplied by K−1",
        "Dropping the factor K−1 in training",
        made=lambda choices: not choices["class_factor"],
        touches=lambda choices: choices["risk"] in ("ova", "pc") and choices["alpha"] < 1,
    ),
    Departure(
        "Summed loss",
        "reconstructed",
        "The loss is a mean",
        "Summing the loss over a batch",
        made=lambda choices: choices["loss_scale"] != 1,
    ),
    Departure(
        "Fewer rows for OL",
        "reconstructed",
        "OL trains on all of its ordinary rows",
        "Training OL on one K-th of its ordinary rows",
        made=lambda choices: choices.get("thin_ordinary", False),
        touches=lambda choices: choices["alpha"] == 1,
    ),
]
STEPS = ["As printed", *(f"+ {departure.name}" for departure in DEPARTURES)]


def steps(evidence: Evidence) -> list[dict[ColumnName, Interval]]:
    """Each column's mean gap after 0, 1, 2, ... departures.

    What a run was trained with decides which steps it stands for, so a column that a departure cannot touch
    needs no run of its own.
    """
    found: list[dict[ColumnName, Interval]] = [{} for _ in STEPS]
    readings = [result for results in evidence.readings.values() for result in results]
    for result in [*evidence.studies.get("steps", []), *readings]:
        for index, column in enumerate(result.table.columns):
            choices, pairs = result.choices(index), evidence.pairs(result, index, column.label)
            made = {n: item.made(choices) for n, item in enumerate(DEPARTURES) if item.touches(choices)}
            for count, step in enumerate(found):
                if all(is_made == (n < count) for n, is_made in made.items()):
                    step[next(iter(pairs)).table, column.label] = gap(list(pairs.values()))
    return [{name: step[name] for name in evidence.columns if name in step} for step in found]


def moves(evidence: Evidence) -> list[str]:
    """A sentence for each departure: which columns it moves, and by how much."""
    sentences = []
    for departure, (before, after) in zip(DEPARTURES, pairwise(steps(evidence)), strict=True):
        shifts = {name: after[name].value - before[name].value for name in after if name in before}
        if len(shifts) == len(evidence.columns):
            clauses = [
                f"{verb} {_named(moved, evidence.columns)} by {_span(list(moved.values()))} points"
                for verb, sign in (("raises", 1), ("lowers", -1))
                if (moved := {name: sign * by for name, by in shifts.items() if sign * by >= NOTABLE})
            ]
            effect = ", and ".join(clauses) or f"moves no column by {NOTABLE:g} points"
            sentences.append(f"{departure.instead} {effect}.")
    return sentences


def _named(moved: dict[ColumnName, float], columns: list[ColumnName]) -> str:
    whole = {table for table, _ in moved} - {name[0] for name in columns if name not in moved}
    return listed(dict.fromkeys(f"all of Table {t}" if t in whole else f"{m} in Table {t}" for t, m in moved))


def _span(values: list[float]) -> str:
    return " to ".join(dict.fromkeys(f"{value:.0f}" for value in (min(values), max(values))))


def picture(evidence: Evidence) -> Picture:
    caption = (
        "How far each column lies from the paper as the departures are added, from the top down. A mark is "
        "the column's mean gap, reproduced minus published, with its 95% interval."
    )
    ends = {0: "printed"} | {n + 1: item.reading for n, item in enumerate(DEPARTURES)}
    last = {reading: n for n, reading in ends.items()}
    names = [
        f"{step}\n= {quoted(ends[n])}" if n and n in last.values() else step for n, step in enumerate(STEPS)
    ]
    return Picture("departures", caption, partial(steps_figure, names, evidence.columns, steps(evidence)))


def blocks(evidence: Evidence) -> list[Block]:
    found = steps(evidence)
    rows = [
        [column_name(*name), *(interval_text(step[name]) if name in step else "not run" for step in found)]
        for name in evidence.columns
    ]
    extra = [f"{quoted(item.table.name)} ({item.table.trials})" for item in evidence.studies.get("steps", [])]
    return [
        Heading("The departures"),
        "A reading is a way to run the paper's experiments. “printed” follows the text, “matched” makes the "
        "first three departures below, and “reconstructed” makes all five. K is the number of classes. OL, "
        "CL and OL&CL train on ordinary labels, complementary labels and both.",
        Grid(
            ["Departure", "The paper's text", "The departure"],
            [[item.name, item.printed, item.instead] for item in DEPARTURES],
        ),
        "A gap is reproduced minus published accuracy, in points. Brackets hold 95% intervals, and bold "
        "marks those that exclude zero. These are the columns' mean gaps as the departures are added. What "
        "one departure does depends on those before it.",
        Grid(["Column", *STEPS], rows),
        "The steps between the readings come from these experiments, on all rows, with their numbers of "
        f"trials in brackets: {listed(extra or ['none'])}.",
    ]
