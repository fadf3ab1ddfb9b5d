"""Following a run of the plain loop as it goes: a line of progress, and its curve in files."""

import shutil
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from complabel.files import csv_text, write_text
from complabel.training.problem import Point

if TYPE_CHECKING:
    from complabel.training.run import Run

PRINT_SECONDS, WRITE_SECONDS = 30.0, 2.0


class Live:
    """Call it after each step of one run. The curve is part of the run, so a resumed one writes it whole."""

    def __init__(self, title: str, name: str, folder: Path | None = None, has_events: bool = False) -> None:
        """In any `folder`, the curve goes to `name`.csv, and any events for TensorBoard under `name`."""
        self.title, self.name, self.folder, self.has_events = title, name, folder, has_events
        self._curve: Sequence[Point] = ()
        self._points_written = self._first_step = 0
        self._started = self._printed = self._written = time.monotonic()

    def __call__(self, run: "Run") -> None:
        self._curve, self._first_step, now = run.curve, self._first_step or run.step, time.monotonic()
        if now >= self._written + WRITE_SECONDS or run.step == len(run.losses):
            self.write()
        if now >= self._printed + PRINT_SECONDS:
            steps, loss = len(run.losses), run.losses[: run.step][-100:].mean()
            left = (now - self._started) * (steps - run.step) / (1 + run.step - self._first_step)
            score = f", validation {run.validations[max(run.validations)]:.4g}" if run.validations else ""
            where = f"step {run.step:,} of {steps:,}, loss {loss:.4g}{score}"
            print(f"{self.title}: {where}, {timedelta(seconds=round(left))} left", flush=True)
            self._printed = now

    def write(self) -> None:
        if self.folder and (new := self._curve[self._points_written :]):
            write_text(self.folder / f"{self.name}.csv", csv_text(curve_lines(self._curve)))
            if self.has_events:
                write_events(self.folder / self.name, new, afresh=not self._points_written)
            self._points_written, self._written = len(self._curve), time.monotonic()


def curve_lines(points: Sequence[Point]) -> list[list[str]]:
    """Spell points as a header and their lines. A value that a point lacks is left empty."""
    names = list(dict.fromkeys(name for point in points for name in point))

    def spelt(name: str, point: Point) -> str:
        return f"{point[name]:{'.0f' if name == 'step' else '.6g'}}" if name in point else ""

    return [names, *([spelt(name, point) for name in names] for point in points)]


def write_events(folder: Path, points: Sequence[Point], afresh: bool = True) -> None:
    from tensorboardX import SummaryWriter

    if afresh:
        shutil.rmtree(folder, ignore_errors=True)
    # The first step in the file's name keeps the parts of a run apart, and in order.
    with SummaryWriter(str(folder), filename_suffix=f".{points[0]['step']:09.0f}") as writer:
        for point in points:
            for name, value in point.items():
                if name != "step":
                    writer.add_scalar(name, value, int(point["step"]))
