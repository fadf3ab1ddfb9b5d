"""Dates, times of day and durations as seconds. A layout says how a column spells them."""

import re
import warnings
from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np

DURATION, ISO = "duration", "ISO8601"  # any other layout is the day's format for strptime

_DURATION = re.compile(r"(-?\d+ days?,? \+?)?\d+:[0-5]\d(:[0-5]\d(\.\d+)?)?")
_TWELVE_HOURS = re.compile(r"(\d\d?)(:\d\d(:\d\d)?) ?([AP])M", re.IGNORECASE)
_ISO = re.compile(r"\d{4}([-/])\d\d?\1\d\d?([ T]\d.*)?")
_DAY_AND_CLOCK = re.compile(r"^(?P<day>(?:\w{1,9}[/., -]{1,2}){2,3}\d+\.?)(?:,? (?P<clock>\d\d?:.*))?$")
_VERSION = re.compile(r"\d\.\d+\.\d\d?|\d\d\.\d\.\d\d?")  # a date with dots and a short year is padded


def layouts_of(fields: Iterable[str]) -> list[str]:
    """The layouts in which some of the fields can be read."""
    return list(dict.fromkeys(layout for field in fields for layout in _layouts(field)))


def seconds(fields: Sequence[str], layout: str) -> np.ndarray:
    """Since 1970 in UTC, or since midnight, with NaN for a field that does not fit. ISO dates always fit."""
    import pandas as pd  # experiments share this reader, and start faster without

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
        found = found.fillna(since_1970(parts["day"], layout) + seconds(clocks.tolist(), DURATION)[codes])
    return found.to_numpy(float)


def example(layout: str) -> str:
    day = date(2024, 12, 31)
    return {DURATION: "a time such as 13:45:00", ISO: f"a date such as {day}"}.get(
        layout, f"a date such as {day.strftime(layout)} or {day}"
    )


def _layouts(field: str) -> list[str]:
    """There are two if the day and the month could be swapped."""
    if _DURATION.fullmatch(field) or _TWELVE_HOURS.fullmatch(field):
        return [DURATION]
    if _ISO.fullmatch(field):
        return [ISO]
    if not (found := _DAY_AND_CLOCK.match(field)) or _VERSION.fullmatch(field):
        return []
    from pandas.tseries.api import guess_datetime_format

    day, year = found["day"], "%Y"
    if not re.search(r"\d{4}", day):  # pandas guesses only from a whole year
        day, year = f"{day[:-2]}20{day[-2:]}", "%y"
    with warnings.catch_warnings(action="ignore"):  # that it has overruled `dayfirst`
        guesses = [guess_datetime_format(day, dayfirst) or "" for dayfirst in (True, False)]
    return [each.replace("%Y", year) for each in guesses if "%d" in each and not re.match("%Y.%d", each)]


def _of_24_hours(found: re.Match[str]) -> str:
    return f"{int(found[1]) % 12 + 12 * (found[4].upper() == 'P')}{found[2]}"
