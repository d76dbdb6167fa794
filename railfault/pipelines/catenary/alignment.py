"""Finds how one run's chainage maps onto another's, from the shape of their curves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.signal import correlate

from railfault._typing import Array

# In m.
_GRID = 0.5
_DETAIL = 2.0
_TREND = 40.0
_WINDOW = 400.0
_SHORTEST_WINDOW = 100.0
_FIRST_REACH = 500.0
_REACH = 150.0
_FINE_REACH = 3.0
_STRAY = 1.5
_DRIFT = 0.01  # the most that an odometer is off
_LEAST_CORRELATION = 0.4
_AS_GOOD = 0.97  # of the best correlation; equal spans fit at several shifts, and the least wins
_CLIP = 3.0  # standard deviations, so that a new defect cannot lead the fit
_NEIGHBOURS = 5

Curves = Mapping[str, Array]


@dataclass(frozen=True)
class Alignment:
    """A map from an earlier run's chainage to a later one's.

    Attributes
    ----------
    earlier, later : ndarray
        Positions in m of the places at which the runs were matched.
    """

    earlier: Array
    later: Array

    def to_later(self, position: ArrayLike) -> Array:
        """Convert the earlier run's chainage.

        Parameters
        ----------
        position : array_like
            In m.

        Returns
        -------
        ndarray
            The same places in the later run, in m.
        """
        return _mapped(np.asarray(position, float), self.earlier, self.later)

    def to_earlier(self, position: ArrayLike) -> Array:
        """Convert the later run's chainage.

        Parameters
        ----------
        position : array_like
            In m.

        Returns
        -------
        ndarray
            The same places in the earlier run, in m.
        """
        return _mapped(np.asarray(position, float), self.later, self.earlier)


def align(earlier_at: Array, earlier: Curves, later_at: Array, later: Curves) -> Alignment:
    """Follow the shift window by window, then measure it again with the drift taken out.

    The positions must rise.
    """
    names = [name for name in earlier if name in later]
    grid = np.arange(later_at[0], later_at[-1], _GRID)
    shapes = _shapes(grid, later_at, later, names)
    own_grid = np.arange(earlier_at[0], earlier_at[-1], _GRID)
    own_shapes = _shapes(own_grid, earlier_at, earlier, names)
    places, shifts = _follow(grid, shapes, own_grid, own_shapes, _FIRST_REACH, _REACH)
    coarse = Alignment(places + shifts, places)
    warped = _shapes(grid, coarse.to_later(earlier_at), earlier, names)
    places, shifts = _follow(grid, shapes, grid, warped, _FINE_REACH, _FINE_REACH)
    return Alignment(_steadied(coarse.to_earlier(places + shifts), places), places)


def _steadied(earlier: Array, later: Array) -> Array:
    """Each match is drawn halfway to the line between its neighbours, except at a break."""
    share = (later[1:-1] - later[:-2]) / (later[2:] - later[:-2])
    off = earlier[:-2] + share * (earlier[2:] - earlier[:-2]) - earlier[1:-1]
    result = earlier.copy()
    result[1:-1] += np.where(np.abs(off) < _STRAY, off / 2, 0)
    return result


def _mapped(position: Array, source: Array, target: Array) -> Array:
    """Beyond the ends, the drift goes on as it was near them."""
    shifts = target - source
    result = position + np.interp(position, source, shifts)
    if len(source) > 1:
        for near, beyond in (
            (slice(_NEIGHBOURS), np.minimum(position - source[0], 0)),
            (slice(-_NEIGHBOURS, None), np.maximum(position - source[-1], 0)),
        ):
            drift = np.median(np.diff(shifts[near]) / np.diff(source[near]))
            result = result + np.clip(drift, -_DRIFT, _DRIFT) * beyond
    return result


def _shapes(grid: Array, position: Array, curves: Curves, names: list[str]) -> Array:
    """(curves, grid): each one's detail at unit size, and 0 where it was not measured."""
    shapes = np.zeros((len(names), len(grid)))
    for shape, name in zip(shapes, names, strict=True):
        known = ~np.isnan(curves[name])
        if known.sum() < 2 or not len(grid):
            continue
        at = position[known]
        values = np.interp(grid, at, curves[name][known])
        detail, trend = (
            uniform_filter1d(values, int(width / _GRID) | 1) for width in (_DETAIL, _TREND)
        )
        after = at.searchsorted(grid).clip(1, len(at) - 1)
        covered = (at[after] - at[after - 1] < _TREND / 4) & (grid >= at[0]) & (grid <= at[-1])
        shape[covered] = (detail - trend)[covered]
        if shape.any():
            shape[:] = np.clip(shape / shape[covered].std(), -_CLIP, _CLIP)
    return shapes


def _follow(
    grid: Array, shapes: Array, other_grid: Array, others: Array, first_reach: float, reach: float
) -> tuple[Array, Array]:
    """The centres of the windows that fit, and what must be added to reach the other run."""
    places: list[float] = []
    shifts: list[float] = []
    size = int(min(_WINDOW, max(len(grid) * _GRID / 3, _SHORTEST_WINDOW)) / _GRID)
    starts = np.linspace(0, len(grid) - size, max(round(len(grid) / size), 0)).astype(int)
    for start in starts if len(grid) >= size and len(other_grid) else []:
        window = shapes[:, start : start + size]
        energy = np.sum(window**2, axis=0)
        if np.count_nonzero(energy) * _GRID < _SHORTEST_WINDOW / 2:
            continue
        center = float(np.average(grid[start : start + size], weights=energy))
        expected = float(np.median(shifts[-3:])) if shifts else 0.0
        allowed = reach if places else first_reach
        if places and reach > _FINE_REACH:
            allowed += _DRIFT * (center - places[-1])
        margin = int(allowed / _GRID)
        first = round((grid[start] + expected - other_grid[0]) / _GRID) - margin
        lag = _best_lag(window, _padded(others, first, size + 2 * margin))
        if lag is not None:
            places.append(center)
            shifts.append(other_grid[0] + (first + lag) * _GRID - grid[start])
    if not places:
        raise ValueError(
            f"the runs cannot be aligned: no {_SHORTEST_WINDOW:g} m of a curve that both have "
            f"looks alike within {_FIRST_REACH:g} m; check that they are of one track"
        )
    kept = _agree_with_neighbours(np.array(places), np.array(shifts))
    return np.array(places)[kept], np.array(shifts)[kept]


def _agree_with_neighbours(places: Array, shifts: Array) -> Array:
    if len(places) < 3:
        return np.ones(len(places), bool)
    level = shifts - np.median(np.diff(shifts) / np.diff(places)) * places
    return np.abs(level - median_filter(level, _NEIGHBOURS, mode="mirror")) <= _STRAY


def _padded(shapes: Array, first: int, size: int) -> Array:
    columns = np.arange(first, first + size)
    inside = (columns >= 0) & (columns < shapes.shape[1])
    return shapes.take(columns, axis=1, mode="clip") * inside


def _best_lag(window: Array, around: Array) -> float | None:
    """In grid steps from the start of `around`, or None if the window fits nowhere."""
    size = window.shape[1]
    products = sum(correlate(b, a, "valid", "fft") for a, b in zip(window, around, strict=True))
    running = np.append(0, np.cumsum(np.sum(around**2, axis=0)))
    own = np.sum(window**2)
    # The floor keeps a sliver of overlap from fitting well by chance.
    fit = products / np.sqrt(own * np.maximum(running[size:] - running[:-size], own / 4))
    peaks = np.flatnonzero((fit[1:-1] > fit[:-2]) & (fit[1:-1] >= fit[2:])) + 1
    if not len(peaks) or fit[peaks].max() < _LEAST_CORRELATION:
        return None
    good = peaks[fit[peaks] >= _AS_GOOD * fit[peaks].max()]
    best = good[np.abs(good - len(fit) // 2).argmin()]
    before, top, after = fit[best - 1 : best + 2]
    return float(best + (after - before) / (2 * (2 * top - before - after)))
