"""Signals in a table: which columns are channels, and where the sample rate comes from."""

import re
from functools import cache, partial

import numpy as np

from railfault._lazy import import_extra
from railfault._typing import Array
from railfault.io.files import ReadError
from railfault.io.recording import (
    RATE_NAME,
    TIME_NAME,
    Log,
    Variable,
    rate_from_times,
    rates_disagree,
    refuse_gaps,
)
from railfault.io.tables.layout import MAYBE_THOUSANDS
from railfault.io.tables.table import Table
from railfault.io.tables.titles import name_and_unit

_PER_SECOND = {"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1, "min": 1 / 60, "ms": 1e3}
_PER_SECOND |= {"us": 1e6, "µs": 1e6, "μs": 1e6, "ns": 1e9}
_COUNTER_NAME = re.compile(r"|#|n|no\.?|i|idx|index|row|sample( (no\.?|number|index))?|unnamed: 0")
_STATED_VALUE = r'\s*([\[(]\w+[\])])?[\s:=;,"]+(\d[\d.,]*\d(?:e[-+]?\d+)?|\d)\s*(k?hz|k?s/s)?'
_MIN_RAMP = 8


def table_variables(table: Table) -> list[Variable]:
    titles = [name_and_unit(name) for name in table.names]
    columns = [i for i in range(len(titles)) if not table.is_empty(i)]
    if (
        re.fullmatch(r"f|freq\w*\.?", titles[columns[0]][0])
        and titles[columns[0]] != ("f", "")
        and titles[columns[0]][1] in ("", "hz", "khz")
    ):
        raise ReadError(f"{table.names[columns[0]]!r} makes it a spectrum; export the time record")
    times = [i for i in columns if TIME_NAME.fullmatch(titles[i][0])]
    # Blank rows at the end are padding. Others are only if a time column shows nothing missing.
    n_blank = np.count_nonzero(table.blank)
    n_rows = len(table.blank) - (int(table.blank[::-1].argmin()) if n_blank else 0)
    rows = np.flatnonzero(~table.blank) if times and n_blank else slice(n_rows)

    def place(column: int, index: int) -> str:
        return table.place(int(np.arange(n_rows)[rows][index]), column)

    stated_rate = _stated_rate(table.notes, len(table.blank) - int(n_blank))
    channels = [i for i in columns if i not in times and table.has_numbers(i)]
    if len(channels) > 1 and _COUNTER_NAME.fullmatch(titles[channels[0]][0]):
        first = table.numbers(channels[0])[rows]
        # A ramp without a name is a counter, or time in an unknown unit.
        if len(first) >= _MIN_RAMP and (first[1:] > first[:-1]).mean() > 0.99:
            rate_from_times(first, partial(place, channels.pop(0)))
    channels += [
        i
        for i, (name, _) in enumerate(titles)
        if i not in columns and name not in ("", "x value", "comment")
    ]

    @cache
    def rate() -> float | None:
        by_column = [
            _rate_of_column(table, i, titles[i][1], rows, partial(place, i)) for i in times
        ]
        known = [one for one in (stated_rate, *by_column) if one is not None]
        if rates_disagree(known):
            raise ReadError(
                f"its header and time column give different rates, {known} Hz; mend one"
            )
        return known[0] if known else None

    def load(column: int) -> tuple[Array, float | None]:
        fs = rate()
        values = table.numbers(column)[rows]
        refuse_gaps(values, partial(place, column))
        return values, fs

    def load_log(column: int) -> Log:
        values = table.numbers(column)[rows]
        if not times:
            return Log(values, rate=stated_rate)
        clock = times[0]
        unit = titles[clock][1]
        if not table.has_numbers(clock):
            first, elapsed = _stamps(table, clock, rows, partial(place, clock))
            return Log(values, first + elapsed)
        seconds = table.numbers(clock)[rows] / _per_second(table, clock, unit or "s")
        return Log(values, seconds, has_unit=bool(unit))

    return [Variable(table.title(i), partial(load, i), partial(load_log, i)) for i in channels]


def _rate_of_column(
    table: Table, column: int, unit: str, rows: Array | slice, place: partial
) -> float | None:
    if not table.has_numbers(column):
        return rate_from_times(_stamps(table, column, rows, place)[1], place)
    rate = rate_from_times(table.numbers(column)[rows], place)
    if not unit:
        # Whole steps with no unit are as likely to be ticks as seconds.
        return rate if rate > 1 else None
    return rate * _per_second(table, column, unit)


def _per_second(table: Table, column: int, unit: str) -> float:
    if unit not in _PER_SECOND:
        raise ReadError(f"{table.names[column]!r} has an unknown unit; use s, ms, µs or ns")
    return _PER_SECOND[unit]


def _stamps(table: Table, column: int, rows: Array | slice, place: partial) -> tuple[float, Array]:
    """The first time, in seconds since midnight or since 1970, and the seconds after it."""
    pandas = import_extra("pandas", "io")
    cells = table.texts(column)[rows]
    is_time_of_day = re.fullmatch(r"\d+:\d\d:\d\d(\.\d+)?", cells[0])
    if is_time_of_day:
        stamps = pandas.to_timedelta(cells, errors="coerce")
    else:
        stamps = pandas.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    if stamps.isna().any():
        bad = int(stamps.isna().argmax())
        raise ReadError(f"{place(bad)}: '{cells[bad]}' is neither seconds nor an ISO 8601 time")
    first = stamps[0].total_seconds() if is_time_of_day else stamps[0].timestamp()
    return first, (stamps - stamps[0]).total_seconds().to_numpy()


def _stated_rate(notes: list[str], n_rows: int) -> float | None:
    """The rate in an instrument's header, which may also show a spectrum or a truncated file."""

    def stated(key: str) -> tuple[float, str] | None:
        pattern = rf"(?<![a-z])(?:{key}){_STATED_VALUE}"
        for match in filter(None, (re.search(pattern, line[:200].lower()) for line in notes)):
            if MAYBE_THOUSANDS.fullmatch(match[2]) or not re.fullmatch(
                r"\d+[.,]?[-+\de]*", match[2]
            ):
                raise ReadError(f"the comma in its header's {match[0]!r} is ambiguous; remove it")
            return float(match[2].replace(",", ".")), f"{match[1]}{match[3]}"
        return None

    if any(re.match(r"x[ _](dimension|axis unit)\W+(freq|hz)", line.lower()) for line in notes):
        raise ReadError("its header makes it a spectrum; export the time record")
    if (count := stated("^samples|^block size")) and n_rows < count[0]:
        raise ReadError(
            f"it is truncated: {n_rows} rows of the {count[0]:g} in its header; export it again"
        )
    if (rate := stated(RATE_NAME)) and rate[0] > 0:
        return rate[0] * (1e3 if "k" in rate[1] else 1)
    return 1 / step[0] if (step := stated("^delta_x|^x axis step")) and step[0] > 0 else None
