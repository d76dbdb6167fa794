"""Turns a column that marks or names supports into their rows."""

import re

import numpy as np

from railfault._typing import Array

_NO_SUPPORT = re.compile(
    r"[-–—_./?]*|-?0+([.,]0*)?|n|no|f|false|none|null|nan|n/?a|nein|falsch|否|无|-?∞", re.IGNORECASE
)
_LONGEST_MARK = 5.0  # m over which one support is flagged
_WHOLE_SPAN = 0.9  # of the shortest other one


def support_rows(cells: Array, position: Array) -> tuple[Array, Array]:
    """The supports' rows and names. A name that fills a span belongs to the span's first row."""
    changes = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))
    is_mark = [not _NO_SUPPORT.fullmatch(cell) for cell in cells[changes].tolist()]
    marked = np.flatnonzero(np.repeat(is_mark, np.diff(changes, append=len(cells))))
    if not len(marked):
        return marked, cells[marked]
    labels = cells[marked]
    is_flag = len({label.lower() for label in cells[changes[is_mark]].tolist()}) == 1
    far = np.abs(np.diff(position[marked])) > _LONGEST_MARK
    is_next = far if is_flag else (labels[1:] != labels[:-1]) | (far & (np.diff(marked) > 1))
    firsts = np.append(0, np.flatnonzero(is_next) + 1)
    first, last = marked[firsts], marked[np.append(firsts[1:], len(marked)) - 1]
    lengths = np.abs(position[last] - position[first])
    fills_spans = np.median(lengths) > _LONGEST_MARK
    rows = first if fills_spans else (first + last) // 2
    if fills_spans and rows[0] == 0 and len(rows) > 2:
        # A run that starts in mid-span has no support at its first row.
        rows = rows if lengths[0] >= _WHOLE_SPAN * lengths[1:-1].min() else rows[1:]
    # A run within one span has a single name, which is no flag.
    is_named = not is_flag or (len(rows) == 1 and len(marked) == len(cells))
    return rows, cells[rows] if is_named else np.full(len(rows), "")
