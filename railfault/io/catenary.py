"""Reads an inspection car's export."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from railfault._typing import Array, PathLike
from railfault.io.files import ReadError, reading
from railfault.io.recording import refuse_gaps
from railfault.io.tables.table import Table
from railfault.io.tables.text import Text
from railfault.io.tables.titles import name_and_unit
from railfault.pipelines.catenary.quantities import QUANTITIES, PerQuantity, given_curves
from railfault.pipelines.catenary.states import CURVES

_KEYWORDS = {
    "position": r"position|chainage|distance|mileage|location|kilomet\w*|^(km|m|pos)$",
    **{name: quantity.titles for name, quantity in QUANTITIES.items()},
    "state": r"^(health )?(state|label|status|class)$",
    "support": r"^(support|mast|pole)s?( (id|no\.?|number))?$",
}
_FACTORS: dict[str, Mapping[str, float]] = {
    "position": {"m": 1, "km": 1000},
    **{name: quantity.factors for name, quantity in QUANTITIES.items()},
}


@dataclass(frozen=True)
class CatenaryRun(PerQuantity):
    """Position in m, and the columns that the file has: height in mm, force in N, gradient in ‰,
    each point's state, and the supports' positions. NaN marks an empty cell."""

    position: Array
    states: Array | None = None
    supports: Array | None = None

    @property
    def curves(self) -> dict[str, Array]:
        """The curves that exist, as keywords for `find_defects`."""
        return given_curves({name: getattr(self, name) for name in QUANTITIES})

    @property
    def X(self) -> Array:
        """(points, 3), for `CatenaryClassifier`."""
        if not self.curves.keys() >= set(CURVES):
            raise ValueError(
                f"a model needs height, force and gradient; the run has only {list(self.curves)}"
            )
        return np.column_stack([self.curves[name] for name in CURVES])


def read_catenary(
    path: PathLike,
    *,
    units: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
) -> CatenaryRun:
    """Read a text table or spreadsheet with a position and any of height, force and gradient.

    Parameters
    ----------
    units : such as ``{"height": "m", "force": "daN"}``
        For columns whose header has none. Units are never guessed.
    columns : such as ``{"force": "Fc"}``
        Titles for "position", "height", "force", "gradient", "state" or "support", where the
        header does not use those words.
    decimal, encoding, sheet
        As in `read_signal`.
    """
    units = units or {}
    columns = columns or {}
    for name, given, known in (("units", units, _FACTORS), ("columns", columns, _KEYWORDS)):
        if set(given) - set(known):
            raise ValueError(f"{name} may have the keys {list(known)}; got {list(given)}")
    with reading(path, "a table") as file:
        table = Table(Text(file, encoding, sheet), decimal)
        found = {
            role: i
            for role in _KEYWORDS
            if (i := _column(table, role, columns.get(role))) is not None
        }
        if "position" not in found or not found.keys() & QUANTITIES.keys():
            raise ReadError(
                f"it needs a position column and one of {', '.join(QUANTITIES)}, but has "
                f"{table.names}; rename them, or say which is which with columns"
            )
        rows = np.flatnonzero(~table.blank)
        values: dict[str, Array] = {
            role: table.numbers(i)[rows] * _factor(role, table.names[i], units.get(role))
            for role, i in found.items()
            if role in _FACTORS
        }
        refuse_gaps(values["position"], lambda i: table.place(rows[i], found["position"]))
        if "state" in found:
            values["states"] = np.char.upper(table.texts(found["state"])[rows])
        if "support" in found:
            marks = np.char.lower(table.texts(found["support"])[rows])
            values["supports"] = values["position"][
                ~np.isin(marks, ["", "0", "0.0", "false", "no"])
            ]
        return CatenaryRun(**values)


def _column(table: Table, role: str, title: str | None) -> int | None:
    names = [name_and_unit(name)[0] for name in table.names]
    if title is None:
        matches = [i for i, name in enumerate(names) if re.search(_KEYWORDS[role], name)]
        if role in QUANTITIES and (others := QUANTITIES[role].other_titles):
            matches = [i for i in matches if not re.search(others, names[i])]
    else:
        matches = [
            i for i, name in enumerate(names) if title.lower() in (name, table.names[i].lower())
        ]
        if not matches:
            raise ReadError(f"it has no column {title!r}; choose from {table.names}")
    if len(matches) > 1:
        raise ReadError(
            f"{[table.names[i] for i in matches]} could each be the {role}; choose one with columns"
        )
    return matches[0] if matches else None


def _factor(role: str, title: str, given: str | None) -> float:
    (name, stated) = name_and_unit(title)
    factors = _FACTORS[role]
    stated = stated or (name if name in factors else "")
    unit = stated if given is None else given.lower()
    if unit not in factors:
        raise ReadError(
            f"the unit of {title!r} is {'unknown' if unit else 'not given'}; put one of "
            f"{', '.join(factors)} in its header or in units"
        )
    if stated in factors and factors[stated] != factors[unit]:
        raise ReadError(f"{title!r} contradicts the unit {given!r} given for it; leave that out")
    return factors[unit]
