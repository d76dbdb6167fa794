"""Finds windows that say nothing about the machine, because the sensor or the speed failed."""

import numpy as np

from railfault._typing import Array
from railfault.signal.speed import is_turning

_STRETCHES = 16
_CLIPPED_SHARE = 5e-4
_MIN_CLIPPED = 4


def objections(windows: Array, speeds: Array | None, standstill_rpm: float) -> Array:
    """For (windows, channels, n): why each window is no measurement, or ""."""
    reasons = np.full(len(windows), "", object)
    if speeds is not None:
        turning = is_turning(speeds)
        reasons[~turning] = "rpm is NaN, infinite or negative"
        standing = (speeds == 0).all(axis=1)
        standing[turning] = speeds[turning].mean(axis=1) < standstill_rpm
        reasons[standing] = "standstill"
    by_channel = untrustworthy(windows)
    for row, channel in np.argwhere(by_channel != "")[::-1]:
        reasons[row] = f"channel {channel} is {by_channel[row, channel]}"
    return reasons


def unusable(windows: Array) -> Array:
    """For (windows, channels, n): why each channel can give no features, or ""."""
    low, high = windows.min(axis=2), windows.max(axis=2)
    finite = np.isfinite(low) & np.isfinite(high)
    return np.where(finite, np.where(low == high, "dead (constant)", ""), "NaN or infinite")


def untrustworthy(windows: Array) -> Array:
    """Like `unusable`, adding the faults that give features, but wrong ones."""
    count, n_channels, n = windows.shape
    stretches = windows[..., : n - n % _STRETCHES].reshape(count, n_channels, _STRETCHES, -1)
    stuck = (stretches.min(axis=3) == stretches.max(axis=3)).any(axis=2)
    reasons = np.select([stuck, _piles_up(windows) | _piles_up(-windows)], ["stuck", "clipped"], "")
    worse = unusable(windows)
    return np.where(worse != "", worse, reasons)


def _piles_up(windows: Array) -> Array:
    """Whether samples gather at the highest value. In a coarsely quantised signal several may
    share it, but then more of them share the value just below."""
    at_top = windows == windows.max(axis=2, keepdims=True)
    counts = at_top.sum(axis=2)
    piled = counts >= max(_MIN_CLIPPED, _CLIPPED_SHARE * windows.shape[2])
    for index in zip(*np.nonzero(piled), strict=True):
        rest = windows[index][~at_top[index]]
        piled[index] = counts[index] > 2 * np.count_nonzero(rest == rest.max(initial=-np.inf))
    return piled
