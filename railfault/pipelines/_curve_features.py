"""Views of one catenary curve at several scales, and the limits that labels imply on them."""

import math
from collections.abc import Callable

import numpy as np
from scipy.ndimage import uniform_filter1d

from railfault._parallel import blocks
from railfault._typing import Array
from railfault.signal.decomposition import vmd

MIN_POINTS_TO_DECOMPOSE = 16
_WIDTHS = (3, 7, 15, 31, 63)
_BLOCK = 2**14  # points that stay in the cache
_AGREEMENT = 2.0  # standard errors


def noise_of(curve: Array) -> float:
    """The sensor's standard deviation, from second differences, which slopes do not touch."""
    bends = np.abs(np.diff(curve, 2))
    bends = bends[np.isfinite(bends)]
    return float(np.median(bends) / 0.6745 / math.sqrt(6)) if len(bends) else 0.0


def denoised(curve: Array, noise: float) -> Array:
    """At each point, the widest moving average that agrees with all the narrower ones.

    This is the intersection-of-confidence-intervals rule. It averages hard where the curve is
    flat, and leaves a short defect its full height.
    """
    estimate, reach = np.empty_like(curve), _WIDTHS[-1] // 2
    for rows in blocks(len(curve), _BLOCK):
        start = max(rows.start - reach, 0)
        around = _denoised_block(curve[start : rows.stop + reach], noise)
        estimate[rows] = around[rows.start - start : rows.stop - start]
    return estimate


def _denoised_block(curve: Array, noise: float) -> Array:
    estimate = curve.copy()
    low, high = curve - _AGREEMENT * noise, curve + _AGREEMENT * noise
    for width in _WIDTHS:
        mean, error = uniform_filter1d(curve, width), _AGREEMENT * noise / math.sqrt(width)
        np.maximum(low, mean - error, out=low)
        np.minimum(high, mean + error, out=high)
        np.copyto(estimate, mean.clip(low, high), where=low <= high)
    return estimate


def lowest_mode(curve: Array, noise: float) -> Array:
    """Held at 0 Hz, since the limits concern the curve's level."""
    if len(curve) < MIN_POINTS_TO_DECOMPOSE:
        return curve
    return vmd(curve, 2, dc=True, max_iter=20, tol=0).modes[0]


# Saved models list their views by name, so a released one never changes. The first is the
# one to trust with short defects.
VIEWS: dict[str, Callable[[Array, float], Array]] = {
    "denoised": denoised,
    "raw": lambda curve, noise: curve,
    "lowest_mode": lowest_mode,
}


def learn_upper_limit(table: Array, faulty: Array, healthy: Array) -> tuple[int, float]:
    """The view and the limit on it that mislabel the fewest points; midway in the gap if clean."""
    if not faulty.any():
        return 0, math.inf
    candidates = []
    for view, column in enumerate(table.T):
        good, bad = np.sort(column[healthy]), np.sort(column[faulty])
        errors = np.arange(len(bad)) + len(good) - good.searchsorted(bad)
        first_caught = bad[errors.argmin()]
        passed = np.concatenate([good[good < first_caught], bad[bad < first_caught]])
        limit = (passed.max() + first_caught) / 2 if len(passed) else first_caught
        candidates.append((int(errors.min()), view, float(limit)))
    # A smoother or noisier view must win by more than chance.
    fewest, view, limit = min(candidates)
    if candidates[0][0] <= fewest + 2 * math.sqrt(fewest + 1):
        return candidates[0][1:]
    return view, limit
