"""Signals in a text table or a spreadsheet."""

import re
from functools import cache, partial
from itertools import islice

import numpy as np

from railfault._typing import Array
from railfault.io.files import ReadError
from railfault.io.recording import Variable
from railfault.io.source import Source
from railfault.io.tables.notes import refuse_by_notes, stated_rates
from railfault.io.tables.table import Table
from railfault.io.tables.titles import name_and_unit, unit_as_written
from railfault.io.timing import COUNT, Clock, Timing, clock_unit

_DATE = re.compile(r"\d{4}-\d\d-\d\d[ T]\d")


def table_variables(source: Source) -> list[Variable]:
    table = Table(source.text, source.decimal)
    columns = [i for i, name in enumerate(table.names) if name or not table.is_empty(i)]
    name, unit = name_and_unit(table.names[columns[0]])
    if (
        re.fullmatch(r"f|freq\w*\.?|k?hz", name)
        and unit in ("", "hz", "khz")
        and name + unit != "f"
    ):
        raise ReadError(f"{table.names[columns[0]]!r} makes it a spectrum; export the time record")
    filled = np.flatnonzero(~table.blank) if table.blank.any() else None
    refuse_by_notes(table.notes, len(table.blank if filled is None else filled))

    if len(table.names) == 1:
        _refuse_blank_lines(source, table)

    def values(column: int, rows: Array | None) -> Array:
        cells = table.numbers(column) if table.has_numbers(column) else table.times(column)
        return cells if rows is None else cells[rows]

    def place(column: int, rows: Array | None, index: int) -> str:
        return table.place(index if rows is None else int(rows[index]), column)

    clocks = {}
    for i in (i for i in columns if not table.is_empty(i)):
        is_number = table.has_numbers(i)
        sample = partial(table.leading_numbers, i) if is_number else partial(np.zeros, 1, "m8[s]")
        is_dated_index = not table.names[i] and not is_number and _DATE.match(table.first_cell(i))
        if (
            time_unit := clock_unit("time" if is_dated_index else table.names[i], sample)
        ) is not None:
            read = cache(partial(values, i, filled))
            time_unit = time_unit if is_number else "s"
            clocks[i] = Clock(table.title(i), read, time_unit, partial(place, i, filled))
    # Blank rows at the end are padding. Others are only if a clock shows that nothing is missing.
    rows = filled if clocks or filled is None else np.arange(filled[-1] + 1)

    def timing(column: int) -> Timing:
        """Where times and channels alternate, each channel has the times to its left."""
        last = max((i for i in clocks if i < column), default=None)
        block = [
            i
            for i in clocks
            if last is None or all(j in clocks for j in range(min(i, last), max(i, last)))
        ]
        stated = stated_rates(table.notes, table.delimiter, table.decimal)
        is_alternating = sum(clock.unit != COUNT for clock in clocks.values()) > 1
        return Timing(stated, [clocks[i] for i in (block if is_alternating else clocks)])

    def is_channel(i: int) -> bool:
        is_lost = table.is_empty(i) and name_and_unit(table.names[i])[0] not in (
            "x value",
            "comment",
        )
        return i not in clocks and (is_lost or table.has_numbers(i))

    return [
        Variable(
            table.title(i),
            cache(partial(lambda i: table.numbers(i)[slice(None) if rows is None else rows], i)),
            partial(timing, i),
            unit_as_written(table.names[i]),
            partial(place, i, rows),
        )
        for i in filter(is_channel, columns)
    ]


def _refuse_blank_lines(source: Source, table: Table) -> None:
    """A spreadsheet writes an empty cell of a lone column as a blank line."""
    with source.text.open() as file:
        body = "".join(islice(file, table.line_of(0) - 1, table.line_of(0))) + file.read()
    gaps = body.rstrip().count("\n\n")
    if 0 < gaps < len(table.blank) - 1:
        line = table.line_of(0) + body.count("\n", 0, body.index("\n\n")) + 1
        raise ReadError(f"line {line} is blank, and may be a missing sample; fill or remove it")
