"""Shaft speed: the shapes that it may have, and the ways to get it."""

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._typing import Array
from railfault.signal.levels import unit_rows


def per_sample(rpm: ArrayLike, n: int, name: str = "rpm") -> Array:
    """The rpm of a recording of `n` samples, as shape () or (n,). Masked values become NaN."""
    return _shaped(rpm, name, [(), (n,)], f"one for each of {n} samples")


def per_window(rpm: ArrayLike, count: int, n: int) -> Array:
    """The rpm of `count` windows of `n` samples, as shape (count, 1) or (count, n)."""
    shapes = [(), (count,), (count, 1), (count, n)]
    speeds = _shaped(rpm, "rpm", shapes, f"shape ({count},) or ({count}, {n})")
    return speeds if speeds.ndim == 2 else np.broadcast_to(speeds, count)[:, None]


def is_turning(speeds: Array) -> Array:
    """Along the last axis: whether the rpm is known, never negative and not always 0."""
    known = np.isfinite(speeds).all(axis=-1)
    return known & (speeds.min(axis=-1) >= 0) & (speeds.max(axis=-1) > 0)


def _shaped(rpm: ArrayLike, name: str, shapes: list[tuple[int, ...]], wanted: str) -> Array:
    speeds = check.real_array(rpm, name, masked_as_nan=True)
    if speeds.shape not in shapes:
        raise ValueError(f"{name} must be one number, or have {wanted}; got shape {speeds.shape}")
    return speeds


def rpm_from_speed(speed: ArrayLike, wheel_diameter: float) -> Array:
    """Wheel rpm from train speed in km/h, in either direction, and wheel diameter in m."""
    diameter = check.number(wheel_diameter, "wheel_diameter, in metres,", 0.01, 5)
    return np.abs(check.finite_array(speed, "speed").astype(float)) / 3.6 / (np.pi * diameter) * 60


def rpm_from_tacho(tacho: ArrayLike, fs: float, *, pulses_per_revolution: float = 1) -> Array:
    """The rpm at each sample of a tachometer's pulse train, timed by its rising edges.

    A missed or doubled pulse is refused, since it would pass for a leap in speed.
    """
    signal = check.one_signal(tacho, name="tacho")
    fs = check.positive(fs, "fs")
    per_revolution = check.positive(pulses_per_revolution, "pulses_per_revolution")
    edges = _rising_edges(unit_rows(signal)[0][0].astype(float))
    if len(edges) < 2:
        raise ValueError(f"tacho has {len(edges)} rising edges, and a speed needs at least 2")
    gaps = np.diff(edges)
    if len(gaps) > 2:
        # Against the trend of its neighbours, so that a run-up passes.
        trend = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(gaps, 2, "edge"), 5), 1)
        irregular = np.abs(np.log(gaps / trend)) > np.log(1.7)
        if irregular.any():
            raise ValueError(
                f"tacho has a missed or extra pulse after {edges[irregular.argmax()] / fs:.6g} s; "
                "mend it or cut it out"
            )
    rpm = 60 * fs / (gaps * per_revolution)
    return np.interp(np.arange(len(signal)), edges[:-1] + gaps / 2, rpm)


def _rising_edges(signal: Array) -> Array:
    """Times in samples where the signal passes 60% of its range, having been below 40%."""
    low, high = signal.min() + np.array([0.4, 0.6]) * np.ptp(signal)
    decided = np.flatnonzero((signal < low) | (signal > high))
    is_high = signal[decided] > high
    after = decided[1:][is_high[1:] & ~is_high[:-1]]
    return after - (signal[after] - high) / (signal[after] - signal[after - 1])
