"""Dates, times of day and durations as seconds. A layout says how a column spells them."""

import re
import warnings
from collections.abc import Sequence
from datetime import date
from itertools import compress
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from complabel.errors import ComplabelError
from complabel.tables.table import Fields, is_gap

DURATION, ISO = "duration", "ISO8601"  # any other layout is the day's format for strptime

_DURATION = re.compile(r"(-?\d+ days?,? \+?)?\d+:[0-5]\d(:[0-5]\d(\.\d+)?)?")
_TWELVE_HOURS = re.compile(r"(\d\d?)(:\d\d(:\d\d)?) ?([AP])M", re.IGNORECASE)
_ISO = re.compile(r"\d{4}([-/])\d\d?\1\d\d?([ T]\d.*)?")
_DAY_AND_CLOCK = re.compile(r"^(?P<day>(?:\w{1,9}[/., -]{1,2}){2,3}\d+\.?)(?:,? (?P<clock>\d\d?:.*))?$")
_VERSION = re.compile(r"\d\.\d+\.\d\d?|\d\d\.\d\.\d\d?")  # a date with dots and a short year is padded
_YEAR_2050 = 2_524_608_000  # in seconds
_SAMPLE = 20  # fields, which show the layouts to try


def are_times(fields: list[str]) -> bool:
    """Whether half of the fields or more are, each in any layout."""
    sample = fields[:: 1 + len(fields) // _SAMPLE]
    is_time = [~np.isnan(_seconds(sample, layout)) for layout in _layouts(sample)]
    return 2 * np.any(is_time, axis=0).sum() >= len(sample)


def layout_of(fields: Fields, cure: str, usual: str = ISO) -> str:
    """The one layout in which all of a column's fields are times."""
    layouts = _layouts(fields.spellings[1 :: 1 + len(fields.spellings) // _SAMPLE]) or [usual]
    readings = {layout: _as_times(fields, layout) for layout in layouts}
    best = min(readings, key=lambda layout: len(readings[layout][1]))
    values, faults = readings[best]

    def refuse(field: str, fault: str) -> NoReturn:
        raise ComplabelError(f"{fields.place(field)}: {field[:40]!r} {fault}; {cure}")

    if faults:
        refuse(faults[0], f"is not {_example(best)}")
    for other, wrong in readings.values():
        if not wrong and (differs := np.abs(other - values) > 0).any():
            refuse(
                fields.spellings[differs.argmax()], "could start with the day or the month, unlike 2024-12-31"
            )
    # The rule of strptime puts the years up to 68 in this century, where a date of birth is not.
    if "%y" in best and (is_late := values >= _YEAR_2050).any():
        refuse(fields.spellings[is_late.argmax()], "could be in either century, unlike a year of four digits")
    return best


def read_times(fields: Fields, layout: str, cure: str) -> np.ndarray:
    """Dates that do not fit the layout may all have another."""
    values, faults = _as_times(fields, layout)
    if faults:
        other = layout_of(fields, cure, layout)
        if DURATION in (layout, other):
            found = f"{faults[0][:40]!r} is not {_example(layout)}"
            raise ComplabelError(f"{fields.place(faults[0])}: {found}; {cure}")
        values, _ = _as_times(fields, other)
    return values[fields.codes]


def _as_times(fields: Fields, layout: str) -> tuple[np.ndarray, list[str]]:
    """The seconds of each spelling, and the spellings that are neither times nor gaps."""
    values = _seconds(fields.spellings, layout)
    faulty = np.isnan(values) & ~is_gap(pa.chunked_array([fields.spellings], "string")).to_numpy()
    return values, list(compress(fields.spellings, faulty))


def _seconds(fields: Sequence[str], layout: str) -> np.ndarray:
    """Since 1970 in UTC, or since midnight, with NaN for a field that does not fit. ISO dates always fit."""

    def since_1970(texts: pd.Series, form: str) -> pd.Series:
        moments = pd.to_datetime(texts, format=form, utc=True, errors="coerce")
        return (moments.dt.as_unit("ms") - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()

    texts = pd.Series(fields, dtype=object)
    if layout == DURATION:
        texts = texts.str.replace(f"^{_TWELVE_HOURS.pattern}$", _of_24_hours, case=False, regex=True)
        texts = texts.where(texts.str.fullmatch(_DURATION)).str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
        return pd.to_timedelta(texts, errors="coerce").dt.total_seconds().to_numpy(float)
    found = since_1970(texts.where(texts.str.fullmatch(_ISO)), ISO)
    if layout != ISO:
        parts = texts.str.extract(_DAY_AND_CLOCK)
        codes, clocks = parts["clock"].fillna("0:00").factorize()  # far fewer than the fields
        found = found.fillna(since_1970(parts["day"], layout) + _seconds(clocks.tolist(), DURATION)[codes])
    return found.to_numpy(float)


def _example(layout: str) -> str:
    day = date(2024, 12, 31)
    return {DURATION: "a time such as 13:45:00", ISO: f"a date such as {day}"}.get(
        layout, f"a date such as {day.strftime(layout)} or {day}"
    )


def _layouts(fields: list[str]) -> list[str]:
    """The layouts in which some of the fields can be read."""
    return list(dict.fromkeys(layout for field in fields for layout in _guesses(field)))


def _guesses(field: str) -> list[str]:
    """There are two if the day and the month could be swapped."""
    if _DURATION.fullmatch(field) or _TWELVE_HOURS.fullmatch(field):
        return [DURATION]
    if _ISO.fullmatch(field):
        return [ISO]
    if not (found := _DAY_AND_CLOCK.match(field)) or _VERSION.fullmatch(field):
        return []
    day, year = found["day"], "%Y"
    if not re.search(r"\d{4}", day):  # pandas guesses only from a whole year
        day, year = f"{day[:-2]}20{day[-2:]}", "%y"
    with warnings.catch_warnings(action="ignore"):  # that it has overruled `dayfirst`
        guesses = [guess_datetime_format(day, dayfirst) or "" for dayfirst in (True, False)]
    return [each.replace("%Y", year) for each in guesses if "%d" in each and not re.match("%Y.%d", each)]


def _of_24_hours(found: re.Match[str]) -> str:
    return f"{int(found[1]) % 12 + 12 * (found[4].upper() == 'P')}{found[2]}"
