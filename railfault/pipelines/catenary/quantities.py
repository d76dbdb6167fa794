"""The table of catenary quantities. Limits, readers, plots and commands all follow it.

It imports nothing heavy, since the command line builds its options from it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, make_dataclass
from typing import Any, TypeVar

Curve = TypeVar("Curve")


@dataclass(frozen=True, kw_only=True)
class Quantity:
    """One kind of curve.

    Attributes
    ----------
    unit : that of its values and limits
    factors : the units that a file may use, in lower case, each in `unit`s
    titles, other_titles : patterns that its column's title must, and must not, contain
    oversize : set for a signed quantity that is judged by its size; names its defects
    """

    unit: str
    factors: Mapping[str, float]
    titles: str
    other_titles: str | None = None
    oversize: str | None = None


QUANTITIES = {
    "height": Quantity(
        unit="mm",
        factors={"mm": 1, "cm": 10, "m": 1000},
        titles="height",
        other_titles="gradient|slope",
    ),
    "force": Quantity(unit="N", factors={"n": 1, "dan": 10, "kn": 1000}, titles="force|pressure"),
    "gradient": Quantity(
        unit="‰",
        factors={"‰": 1, "permille": 1, "per mille": 1, "mm/m": 1, "%": 10, "percent": 10},
        titles="gradient|slope",
        oversize="steep",
    ),
}

# A base for dataclasses that have an optional field for each quantity.
PerQuantity: Any = make_dataclass(
    "PerQuantity", [(name, Any, None) for name in QUANTITIES], frozen=True, kw_only=True
)


def given_curves(curves: Mapping[str, Curve | None]) -> dict[str, Curve]:
    """The curves that are not None, in the table's order."""
    unknown = curves.keys() - QUANTITIES.keys()
    if unknown:
        raise TypeError(f"{min(unknown)!r} is not a quantity; choose from {list(QUANTITIES)}")
    return {name: curve for name in QUANTITIES if (curve := curves.get(name)) is not None}
