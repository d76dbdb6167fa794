"""The operator's limits, and the defects that they give."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._typing import Array, Band
from railfault.pipelines.catenary.defects import MERGE_GAP, Defect, DefectList
from railfault.pipelines.catenary.quantities import QUANTITIES, PerQuantity, given_curves
from railfault.pipelines.catenary.states import CURVES
from railfault.pipelines.catenary.track import Track


@dataclass(frozen=True, kw_only=True)
class CatenaryLimits(PerQuantity):
    """The operator's limits: (low, high) `height` in mm and `force` in N, and the steepest
    `gradient` in ‰. Each is optional, and one end of a pair may be infinite."""

    def __post_init__(self) -> None:
        for name, limit in given_curves(vars(self)).items():
            quantity = QUANTITIES[name]
            if quantity.oversize:
                check.positive(limit, name)
                continue
            pair = check.real_array(limit, name)
            if pair.shape != (2,) or not pair[0] < pair[1]:
                raise ValueError(f"{name} must be (low, high) in {quantity.unit}; got {pair}")

    def range_of(self, quantity: str) -> Band | None:
        limit = getattr(self, quantity)
        if limit is None:
            return None
        return (-limit, limit) if QUANTITIES[quantity].oversize else tuple(limit)

    def exceeded(self, X: ArrayLike) -> Array:
        """Which values of X (points, 3) are beyond their limit."""
        low, high = np.transpose([self.range_of(name) or (-math.inf, math.inf) for name in CURVES])
        curves = check.finite_array(X, "X")
        return (curves < low) | (curves > high)

    def checkable(self, curves: list[str], has_supports: bool) -> list[str]:
        """The quantities that have a limit and, in a run with these curves, values to check."""
        derived = ["gradient"] if has_supports and "height" in curves else []
        return [name for name in QUANTITIES if name in curves + derived and self.range_of(name)]


def find_defects(
    position: ArrayLike,
    limits: CatenaryLimits,
    *,
    supports: ArrayLike | None = None,
    merge_gap: float = MERGE_GAP,
    **curves: ArrayLike | None,
) -> list[Defect]:
    """List, by position, where the measured curves pass the limits or were not measured.

    Every curve that has a limit is checked. Nothing is smoothed, so one sample counts.

    Parameters
    ----------
    position : in m, rising or falling
    supports : positions in m, optional
        Without a gradient curve, gradients are taken from the heights at these.
    merge_gap : float
        Defects of one kind less than this many metres apart become one.
    height, force, gradient : in mm, N and ‰; NaN marks a dropout

    Examples
    --------
    >>> find_defects([0, 1, 2], CatenaryLimits(force=(40, 200)), force=[110, 320, 120])
    [Defect(start=1.0, end=1.0, quantity='force', worst=320.0, detail='high')]
    """
    track = Track(position)
    found = DefectList(track, merge_gap)
    measured = {name: track.curve(values, name) for name, values in given_curves(curves).items()}
    checked = limits.checkable(list(measured), supports is not None)
    if not checked:
        raise ValueError(
            f"nothing to check: {limits} has no limit for the curves given "
            f"({', '.join(measured)}); a gradient limit needs a gradient curve, or height and "
            "supports"
        )
    if "gradient" not in measured and "height" in measured and supports is not None:
        measured["gradient"] = track.gradient_between(supports, measured["height"])
    for name, values in measured.items():
        if allowed := limits.range_of(name):
            found.add_curve(name, values, low=values < allowed[0], high=values > allowed[1])
    return found.by_position()
