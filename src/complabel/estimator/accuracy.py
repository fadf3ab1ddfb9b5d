"""An estimate of a classifier's accuracy, and how it is put in words and in JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from complabel.util.option_names import option
from complabel.util.prose import listed

SETTLED = 0.05  # the half-width of an interval that settles the accuracy
_MOST_CLASSES_SHOWN, _MOST_LABELLERS_SHOWN = 10, 3
_WIDTH = 80


@dataclass(frozen=True)
class ClassFigures:
    name: object
    predicted: float  # the share of the predictions
    recall: float | None = None  # the share of the class that is predicted right, if the labels can tell
    low: float | None = None  # its 95% interval
    high: float | None = None


@dataclass(frozen=True)
class LabellerFigures:
    name: str
    answers: int
    with_rest: float | None  # the share of the compared answers that agree with the other labellers' vote
    compared_with_rest: int
    with_gold: float | None
    compared_with_gold: int


@dataclass(frozen=True)
class Unanswered:
    """The items that have no label. They may be the hard ones, so all may be wrong, or all right."""

    items: int
    skipped: int  # those of them that were skipped, or whose vote was a tie
    answered_low: float  # the interval for the answered items
    answered_high: float
    all_low: float  # the bounds for all items
    all_high: float


@dataclass(frozen=True)
class Estimate:
    """A classifier's accuracy, with what it rests on (docs/own-labels.md). Print it to read the verdict."""

    accuracy: float  # unbiased, so it can leave 0..1
    low: float  # the 95% interval, within 0..1
    high: float
    rows: int
    true_rows: int
    rows_for_two_points: int  # rows with this mix of labels that would give about ±0.02
    bias_warning: str | None
    items: int
    upper_bound: float  # the share of predictions that their labels allow
    class_warning: str | None  # that the model predicts few of the classes
    # The defaults below also serve estimates that were pickled without these fields.
    basis: Literal["gold", "labels"] = "labels"
    assumption: str | None = None
    gold_items: int = 0
    gold_needed: int | None = None  # random gold items that would settle the accuracy
    if_wrong: Mapping[float, float | None] | None = field(default=None, hash=False)  # by the share of errors
    measured_noise_rate: float | None = None
    contested_items: int = 0
    error_rate: float | None = None  # of single answers, as the contested items show
    unanswered: Unanswered | None = None
    classes: Sequence[ClassFigures] = ()
    labellers: Sequence[LabellerFigures] = ()
    notes: Sequence[str] = field(default=(), compare=False)

    @property
    def trusted(self) -> bool:
        return self.bias_warning is None

    @property
    def clipped(self) -> float:
        return min(1.0, max(0.0, self.accuracy))

    @property
    def never_predicted(self) -> list[object]:
        return [each.name for each in self.classes if not each.predicted]

    def as_dict(self) -> dict[str, Any]:
        """The keys and values of `complabel evaluate --json`."""
        values = {"trusted": self.trusted, "warning": None, **asdict(self)}
        values["warning"] = values.pop("bias_warning")
        values |= {name: list(values[name]) for name in ("classes", "labellers", "notes")}
        values |= {"accuracy": self.clipped, "unclipped_accuracy": self.accuracy}
        if self.if_wrong:
            values["if_wrong"] = {f"{rate:g}": accuracy for rate, accuracy in self.if_wrong.items()}
        return values | {"never_predicted": self.never_predicted}

    def __str__(self) -> str:
        """The verdict, then the classes, the labellers and the notes. An untrusted figure is not shown."""
        verdict, *details = self._figure() if self.trusted else self._refusal()
        lines = [verdict, *(f"  {line}" for line in details)]
        if self.class_warning:
            lines.append(f"Warning: {self.class_warning}")
        parts = lines, [*self._classes(), *self._labellers()], self.notes
        return "\n\n".join("\n".join(part) for part in parts if part)

    def _figure(self) -> Iterator[str]:
        gaps = self.unanswered
        if gaps and gaps.skipped:
            yield f"Estimated accuracy: between {gaps.all_low:.1%} and {gaps.all_high:.1%} on all items"
            answered = _with_interval(self.clipped, gaps.answered_low, gaps.answered_high)
            yield f"On the answered items it is {answered}."
        else:
            yield f"Estimated accuracy: {_with_interval(self.clipped, self.low, self.high)}"
        true = f", {self.true_rows:,} of them with a true label" if self.true_rows else ""
        needed = f"About {self.rows_for_two_points:,} such rows would give ±2 points."
        yield f"From {self._source()}{true}. {needed}"
        if abs(self.clipped - self.accuracy) > 1e-9:
            yield f"The formula gave {self.accuracy:.1%}, by chance or because labels are wrong."
        if gaps and gaps.skipped:
            yield f"{gaps.items:,} items were skipped or are undecided, and they may be the hard ones."
        elif gaps:
            bounds = f"{gaps.all_low:.0%} to {gaps.all_high:.0%}"
            yield f"If the {gaps.items:,} unlabelled items differ, it may be {bounds} on all items."
        if self.assumption:
            yield f"It assumes that {self.assumption}."
        if self.if_wrong:
            (few, many), (first, second) = self.if_wrong, map(_would_be, self.if_wrong.values())
            yield f"If {few:.0%} of the labels are wrong, {first}; if {many:.0%}, {second}."
            yield 'If people picked easy "not" labels, it is lower than shown.'
        yield from self._cure()

    def _refusal(self) -> Iterator[str]:
        yield f"Warning: {self.bias_warning}"
        share = f"{self.upper_bound:.1%} of the predictions"
        yield f"What does hold: the labels of {self._source()} allow {share}."
        yield "If no label is wrong, that is an upper bound on the accuracy, which may be far lower."
        yield from self._cure()

    def _source(self) -> str:
        rows = f"{self.rows:,} held-out rows"
        return f"{rows} of {self.items:,} items" if self.items < self.rows else rows

    def _cure(self) -> Iterator[str]:
        if self.gold_needed:
            yield (
                f"To settle it to ±{100 * SETTLED:g} points, evaluate with the true class ({option('true')}) "
                f"of {self.gold_needed:,} random new items."
            )

    def _classes(self) -> Iterator[str]:
        """A table with a column for each class. If not all fit, those that are predicted least are shown."""
        shown = [each for each in self.classes if each.predicted]
        shown.sort(key=lambda each: (each.recall is None, each.recall, each.predicted))
        if not shown:
            return
        lines, count = ["Class    ", "Predicted", "Recall   "], 0
        for each in shown[:_MOST_CLASSES_SHOWN]:
            cells = str(each.name), _percent(each.predicted), _percent(each.recall)
            width = max(map(len, cells)) + 2
            if count and len(lines[0]) + width > _WIDTH:
                break
            lines, count = (
                [line + cell.rjust(width) for line, cell in zip(lines, cells, strict=True)],
                count + 1,
            )
        yield from lines if shown[0].recall is not None else lines[:2]
        if count < len(shown):
            yield f"These are the weakest of {len(self.classes):,} classes; evaluate gives all in its JSON."
        if self.never_predicted:
            yield f"Never predicted: {listed(map(str, self.never_predicted), _MOST_CLASSES_SHOWN)}."

    def _labellers(self) -> Iterator[str]:
        if self.contested_items:
            rate = f", so about {self.error_rate:.1%} are wrong" if self.error_rate else ""
            yield f"Answers conflict for {self.contested_items:,} items{rate}. The majority was used."
        for each in self.labellers[:_MOST_LABELLERS_SHOWN]:
            tallies = (
                ("the rest", each.with_rest, each.compared_with_rest),
                ("gold", each.with_gold, each.compared_with_gold),
            )
            found = [
                f"with {whom} in {_percent(share)} of {count:,}" for whom, share, count in tallies if count
            ]
            agreement = f"agrees {listed(found)} answers" if found else "has no answer that can be compared"
            yield f"Labeller {each.name!r} {agreement}."
        if len(self.labellers) > _MOST_LABELLERS_SHOWN:
            yield f"These agree least of {len(self.labellers):,} labellers; evaluate gives all in its JSON."


def _with_interval(accuracy: float, low: float, high: float) -> str:
    return f"{accuracy:.1%} (95% interval {low:.1%} to {high:.1%})"


def _would_be(accuracy: float | None) -> str:
    return "it could be anything" if accuracy is None else f"it is about {accuracy:.0%}"


def _percent(share: float | None) -> str:
    """Round to whole per cent, but not to 0% or 100%, which would mean never or always."""
    if share is None:
        return "?"
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
