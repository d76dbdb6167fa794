"""A catenary's defects by position, from the operator's limits."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._typing import Array, Band

QUANTITIES = ("height", "force", "gradient")
UNITS = {"height": "mm", "force": "N", "gradient": "‰"}
NOT_MEASURED = "not measured"
MERGE_GAP = 5.0
# The catenary paper's Table 5, indexed by height + 2 force + 4 gradient, each 1 if faulty.
STATES = np.array(["F1", "F2", "F3", "F7", "F4", "F6", "F5", "F8"])
_JUMP = 1.75  # usual steps


@dataclass(frozen=True, kw_only=True)
class CatenaryLimits:
    """The operator's limits: (low, high) height in mm and force in N, and the steepest gradient
    in ‰. Each is optional, and one end of a pair may be infinite."""

    height: Band | None = None
    force: Band | None = None
    gradient: float | None = None

    def __post_init__(self) -> None:
        for name in ("height", "force"):
            if getattr(self, name) is not None:
                pair = check.real_array(getattr(self, name), name)
                if pair.shape != (2,) or not pair[0] < pair[1]:
                    raise ValueError(f"{name} must be (low, high) in {UNITS[name]}; got {pair}")
        if self.gradient is not None:
            check.positive(self.gradient, "gradient")

    def range_of(self, quantity: str) -> Band | None:
        if quantity == "gradient":
            return None if self.gradient is None else (-self.gradient, self.gradient)
        return getattr(self, quantity)

    def exceeded(self, X: ArrayLike) -> Array:
        """Which values of X (points, 3) are beyond their limit."""
        low, high = np.transpose([self.range_of(q) or (-math.inf, math.inf) for q in QUANTITIES])
        curves = check.finite_array(X, "X")
        return (curves < low) | (curves > high)


@dataclass(frozen=True)
class Defect:
    """A stretch from `start` to `end` in m, lowest first.

    `quantity` is "height", "force" or "gradient", with its `worst` value and a `detail` of
    "high", "low" or "steep". Or it is "not measured", with no value and the cause as `detail`.
    """

    start: float
    end: float
    quantity: str
    worst: float | None
    detail: str


def states_of(faulty: Array) -> Array:
    return STATES[faulty @ [1, 2, 4]]


def faults_of(states: ArrayLike) -> Array:
    """(points, 3): which quantities each state has at fault."""
    names, order = np.asarray(states).astype(str), STATES.argsort()
    codes = order[STATES[order].searchsorted(names).clip(max=7)]
    if (unknown := STATES[codes] != names).any():
        index = check.first_index(unknown)
        raise ValueError(f"y must hold states 'F1' to 'F8'; got '{names[index]}' at index {index}")
    return codes[..., None] & [1, 2, 4] > 0


def find_defects(
    position: ArrayLike,
    limits: CatenaryLimits,
    *,
    height: ArrayLike | None = None,
    force: ArrayLike | None = None,
    gradient: ArrayLike | None = None,
    supports: ArrayLike | None = None,
    merge_gap: float = MERGE_GAP,
) -> list[Defect]:
    """List, by position, where the measured curves pass the limits or were not measured.

    Every curve that has a limit is checked. Nothing is smoothed, so one sample counts.

    Parameters
    ----------
    position : in m, rising or falling
    height, force, gradient : in mm, N and ‰; NaN marks a dropout
    supports : positions in m, optional
        Without a gradient curve, gradients are taken from the heights at these.
    merge_gap : float
        Defects of one kind less than this many metres apart become one.

    Examples
    --------
    >>> find_defects([0, 1, 2], CatenaryLimits(force=(40, 200)), force=[110, 320, 120])
    [Defect(start=1.0, end=1.0, quantity='force', worst=320.0, detail='high')]
    """
    track = Track(position, merge_gap)
    given = zip(QUANTITIES, (height, force, gradient), strict=True)
    curves = {name: track.curve(values, name) for name, values in given if values is not None}
    if "gradient" not in curves and "height" in curves and supports is not None:
        curves["gradient"] = track.gradient_between(supports, curves["height"])
    ranges = {name: allowed for name in curves if (allowed := limits.range_of(name))}
    if not ranges:
        raise ValueError(
            f"nothing to check: {limits} has no limit for the curves given ({', '.join(curves)}); "
            "a gradient limit needs a gradient curve, or height and supports"
        )
    defects = track.jumps()
    for name, (low, high) in ranges.items():
        values = curves[name]
        defects += track.dropouts(name, values)
        defects += track.defects(name, values, low=values < low, high=values > high)
    return by_position(defects)


def by_position(defects: list[Defect]) -> list[Defect]:
    return sorted(defects, key=lambda defect: (defect.start, defect.end, defect.quantity))


def runs(mask: Array, cut_before: Array | None = None) -> list[slice]:
    """The stretches where `mask` holds, also cut before each point marked in `cut_before`."""
    joined = mask[1:] & mask[:-1]
    if cut_before is not None:
        joined &= ~cut_before[1:]
    starts, ends = mask & np.append(True, ~joined), mask & np.append(~joined, True)
    return list(map(slice, np.flatnonzero(starts).tolist(), (np.flatnonzero(ends) + 1).tolist()))


class Track:
    """The positions of a run, split wherever they jump or turn back."""

    def __init__(self, position: ArrayLike, merge_gap: float) -> None:
        self.position = check.one_signal(position, name="position").astype(float)
        self.merge_gap = check.number(merge_gap, "merge_gap", 0)
        steps = np.diff(self.position)
        if not steps.any():
            raise ValueError("position never changes; give each point's place on the line in m")
        usual = np.percentile(steps[steps != 0], 50, method="lower")
        self.jumps_before = np.append(False, (steps / usual > _JUMP) | (steps / usual < -0.5))
        self.spacing = float(abs(steps[~self.jumps_before[1:]].mean()))

    def curve(self, values: ArrayLike, name: str) -> Array:
        curve = check.real_array(values, name, masked_as_nan=True).astype(float)
        if curve.shape != self.position.shape:
            raise ValueError(
                f"{name} has shape {curve.shape}, but position has {self.position.shape}"
            )
        return np.where(np.isfinite(curve), curve, np.nan)

    def gradient_between(self, supports: ArrayLike, height: Array) -> Array:
        """Each span's slope in mm/m, which is ‰; NaN where a support's height is unknown."""
        places = np.unique(check.one_signal(supports, name="supports"))
        order = self.position.argsort()
        position = self.position[order]
        heights = np.interp(places, position, height[order], left=np.nan, right=np.nan)
        after = position.searchsorted(places).clip(1, len(position) - 1)
        heights[position[after] - position[after - 1] > _JUMP * self.spacing] = np.nan
        slopes = np.concatenate([[np.nan], np.diff(heights) / np.diff(places), [np.nan]])
        spans = places.searchsorted(self.position, "right") - (self.position == places[-1])
        return slopes[spans]

    def jumps(self) -> list[Defect]:
        after = np.flatnonzero(self.jumps_before).tolist()
        return [
            self._defect(slice(i - 1, i + 1), NOT_MEASURED, None, "position jump") for i in after
        ]

    def dropouts(self, name: str, values: Array) -> list[Defect]:
        gaps = runs(np.isnan(values), self.jumps_before)
        return [self._defect(rows, NOT_MEASURED, None, f"no {name}") for rows in gaps]

    def defects(
        self, name: str, values: Array, *, low: Array, high: Array, evidence: Array | None = None
    ) -> list[Defect]:
        """Merge the marked points into stretches; with `evidence`, those where it adds up to 1."""
        found = []
        piece = np.cumsum(self.jumps_before | np.isnan(values))
        for detail, marked, worst in (("low", low, np.min), ("high", high, np.max)):
            points = np.flatnonzero(marked)
            far = np.abs(np.diff(self.position[points])) > self.merge_gap
            apart = (far & (np.diff(points) > 1)) | (np.diff(piece[points]) > 0)
            for group in np.split(points, np.flatnonzero(apart) + 1):
                if len(group) and (evidence is None or evidence[group].sum() >= 1):
                    rows, value = slice(group[0], group[-1] + 1), float(worst(values[group]))
                    found.append(
                        self._defect(rows, name, value, "steep" if name == "gradient" else detail)
                    )
        return found

    def _defect(self, rows: slice, quantity: str, worst: float | None, detail: str) -> Defect:
        places = self.position[rows]
        return Defect(float(places.min()), float(places.max()), quantity, worst, detail)
