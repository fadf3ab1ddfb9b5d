"""Dates, times of day and durations as seconds. A layout says how a column spells them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import product

import numpy as np

DURATION, ISO = "duration", "ISO8601"  # any other layout is a format of strptime

_DURATION = re.compile(r"(-?\d+ days?,? \+?)?\d+:[0-5]\d(:[0-5]\d(\.\d+)?)?")
_ISO = re.compile(r"\d{4}([-/])\d\d?\1\d\d?([ T]\d.*)?")
_DATE = re.compile(r"(?P<day>(\d\d?([/. -])\w{1,9}\3|\w{3,9} \d\d?, )\d\d(\d\d)?)(,? \d\d?:.*)?")
_VERSION = re.compile(r"\d\.\d+\.\d\d|\d\d\.\d\.\d\d")  # a date with dots and a short year is padded
_DAYS = (
    *(mark.join(parts) for mark in "/.-" for parts in (("%d", "%m", ""), ("%m", "%d", ""))),
    *("%d-%b-", "%d %b ", "%d %B ", "%b %d, ", "%B %d, "),
)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_TWELVE_HOURS = re.compile(r"(\d\d?)(:\d\d(:\d\d)?) ?([AP])M", re.IGNORECASE)


def layouts_of(field: str) -> list[str]:
    """The layouts in which a field can be read. Two are a day and a month that could be swapped."""
    if _DURATION.fullmatch(field) or _TWELVE_HOURS.fullmatch(field):
        return [DURATION]
    if not (found := _DATE.fullmatch(field)) or _VERSION.fullmatch(field):
        return [ISO] if _ISO.fullmatch(field) else []
    layouts = []
    for layout in map("".join, product(_DAYS, ("%Y", "%y"))):
        with suppress(ValueError):
            datetime.strptime(found["day"], layout)
            layouts.append(layout)
    return layouts


def seconds(fields: Sequence[str], layout: str) -> np.ndarray:
    """Since 1970 in UTC, or since midnight, with NaN for a field that does not fit. ISO dates always fit."""
    import pandas as pd  # experiments share this reader, and start faster without

    texts = pd.Series(fields, dtype=object)
    if layout == DURATION:
        texts = texts.str.replace(f"^{_TWELVE_HOURS.pattern}$", _of_24_hours, case=False, regex=True)
        texts = texts.where(texts.str.fullmatch(_DURATION)).str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
        return pd.to_timedelta(texts, errors="coerce").dt.total_seconds().to_numpy(float)
    found = np.full(len(texts), np.nan)
    is_iso, is_other = (texts.str.fullmatch(each).to_numpy(bool) for each in (_ISO, _DATE))
    others = [] if layout == ISO else [layout, *map("".join, product([layout], (" ", ", "), _CLOCKS))]
    for form in (ISO, *others):
        if (rows := np.isnan(found) & (is_iso if form == ISO else is_other)).any():
            moments = pd.to_datetime(texts[rows], format=form, utc=True, errors="coerce")
            found[rows] = (moments.dt.as_unit("ms") - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()
    return found


def example(layout: str) -> str:
    day = date(2024, 12, 31)
    return {DURATION: "a time such as 13:45:00", ISO: f"a date such as {day}"}.get(
        layout, f"a date such as {day.strftime(layout)} or {day}"
    )


def _of_24_hours(found: re.Match[str]) -> str:
    return f"{int(found[1]) % 12 + 12 * (found[4].upper() == 'P')}{found[2]}"
