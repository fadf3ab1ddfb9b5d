"""What a table shows and which records hold its numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from complabel.experiments.records import Cell

Trained = dict[str, Any]  # what a cell was trained with, as JobSpec.flat names it
Curves = dict[tuple[int, int], list[list[Mapping[str, float]]]]  # by row and column, each trial's points


def needs_data(keep: Iterable[str]) -> bool:
    """Whether the export of these things reads the data set, for its classes or its rows."""
    return bool({*keep} - {"curves", "tensorboard"})


class Metric(NamedTuple):
    """What a table's cells measure."""

    noun: str
    sentence: str  # opens the caption
    axis: str
    best: str = "highest"

    @property
    def sign(self) -> int:
        """The factor that makes higher better."""
        return 1 if self.best == "highest" else -1


METRICS = {
    "accuracy": Metric("accuracy", "Test accuracy in per cent", "Test accuracy (%)"),
    "balanced-accuracy": Metric(
        "balanced accuracy", "Balanced test accuracy in per cent", "Balanced accuracy (%)"
    ),
    "macro-f1": Metric("macro-F1", "Macro-F1 on the test rows in per cent", "Macro-F1 (%)"),
    "seconds": Metric("time", "Processor seconds to train the selected run", "Training time (s)", "shortest"),
}


class Place(NamedTuple):
    """A cell as the CSV files name it."""

    table: str
    dataset: str
    classes: str
    method: str  # its label


@dataclass(frozen=True)
class Row:
    """One setting: a data set and a choice of its classes."""

    dataset: str  # as in the configuration and the CSV files: "pendigits"
    title: str  # as printed: "PENDIGITS"
    classes: str  # "3", "1-5", "even"
    note: str = ""  # a footnote
    model: str = ""  # if the setting names its own
    trials: int = 0  # likewise
    uneven: bool = False  # its classes may differ in their numbers of rows

    @property
    def printed(self) -> str:
        """The label without the "all" that opens a generated one, such as "all, 4% noise"."""
        return self.classes.removeprefix("all, ")


@dataclass(frozen=True)
class Column:
    """One method."""

    method: str  # its name in the configuration: "ol-cl"
    label: str  # in the CSV files: "OL&CL"
    heading: str  # as printed: "OL & CL"
    subheading: str = ""  # a second line: "(α = 1/2)"
    varies: str = ""  # the method of this table that it changes one choice of
    ceiling: bool = False  # it trains on the true classes, and so is compared with no other


@dataclass(frozen=True)
class Sweep:
    """The one number in which a table's settings, or its methods, differ, apart from baselines."""

    axis: str  # what the number is: "Training rows a class"
    over: str  # "settings" or "methods"
    values: list[float | None]  # one for each of those; None for a baseline, which has no place on the axis


@dataclass(frozen=True)
class Presentation:
    """How a user wants a table shown. It holds the content of their files, so that an edit rebuilds it."""

    style: dict[str, Any] = field(default_factory=dict)  # the keys of `latex` that they set
    template: str = ""  # the text of their template
    published: list[dict[str, Any]] = field(default_factory=list)  # mean, std and trials, for each cell
    figure: bool = False
    axis_labels: dict[str, str] = field(default_factory=dict)  # of the figure, by "x" and "y"


@dataclass(frozen=True)
class Table:
    name: str  # the experiment, and the stem of the table's files: "table2"
    number: str  # the `table` column of the CSV files: "2", or the name where there is no number
    title: str  # the caption's first sentence
    layout: str  # "methods-down" as the paper's Table 1, or "methods-across" as Tables 2 and 3
    trials: int
    reading: str  # empty if it follows none
    departures: list[str]  # where the reading makes this table's training differ from the paper's text
    test: str  # "paired" or "welch"
    level: float
    rows: list[Row]
    columns: list[Column]
    cells: list[Cell]  # by row, and then by column
    departs_elsewhere: bool = False  # the reading has departures, whether or not they reach this table
    changes: list[str] = field(default_factory=list)  # departures that are not the reading's
    remarks: list[str] = field(default_factory=list)  # sentences on given labels, splits and searches
    sweep: Sweep | None = None
    presentation: Presentation = Presentation()
    protocol: list[str] = field(default_factory=list)  # sentences on the training, in place of departures
    disclosures: list[str] = field(default_factory=list)  # sentences that follow even a user's own caption
    fewest_trials: int = 2  # from which a setting's methods are compared by the t-test
    fewest_methods: int = 1  # from which any is bold
    metric: str = "accuracy"
    names_records: bool = False  # in trials.csv, whose bytes an older supplement has a checksum of

    @property
    def measure(self) -> Metric:
        return METRICS[self.metric]

    @property
    def settings(self) -> range:
        return range(len(self.rows))

    @property
    def methods(self) -> range:
        return range(len(self.columns))

    def index(self, row: int, column: int) -> int:
        return row * len(self.columns) + column

    def is_tested(self, row: int) -> bool:
        return self.trials_of(row) >= self.fewest_trials

    def trials_of(self, row: int) -> int:
        return self.rows[row].trials or self.trials

    def setting_name(self, row: int) -> str:
        """Name a setting by its label or its data set, or by both where neither tells it from the others."""
        setting = self.rows[row]
        if sum(other.classes == setting.classes for other in self.rows) == 1:
            return setting.printed
        is_alone = sum(other.title == setting.title for other in self.rows) == 1
        return setting.title if is_alone else f"{setting.title} {setting.printed}"

    def method_name(self, column: int) -> str:
        """Name a method by its heading, or by its label where others have that heading too."""
        method = self.columns[column]
        is_shared = sum(other.heading == method.heading for other in self.columns) > 1
        return method.label if is_shared else method.heading

    def place(self, row: int, column: int) -> Place:
        return Place(self.number, self.rows[row].dataset, self.rows[row].classes, self.columns[column].label)

    @property
    def contenders(self) -> list[int]:
        """The columns that are compared with each other: all but the ceilings."""
        return [index for index, column in enumerate(self.columns) if not column.ceiling]

    @property
    def has_spread(self) -> bool:
        """Whether every setting has the two trials that a standard deviation needs."""
        return all(self.trials_of(row) > 1 for row in self.settings)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Table":
        parts = {"rows": Row, "columns": Column, "cells": Cell}
        built = {name: [part(**item) for item in stored[name]] for name, part in parts.items()}
        optional = {"sweep": Sweep, "presentation": Presentation}
        built |= {name: part(**stored[name]) for name, part in optional.items() if stored.get(name)}
        return cls(**{**stored, **built})
