"""Shaft speeds, and the frequencies at which a bearing's faults strike."""

import math

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._typing import Array
from railfault.signal._levels import unit_rows


def bearing_frequencies(
    n_balls: int,
    ball_diameter: float,
    pitch_diameter: float,
    *,
    rpm: float,
    contact_angle: float = 0.0,
) -> dict[str, float]:
    """Fault frequencies in Hz, for a turning inner ring and a fixed outer one.

    The diameters share any unit, and the angle is in degrees. ``"ball"`` is twice the
    ball's spin frequency, since its defect strikes both races. ``rpm=60`` gives orders.

    >>> round(bearing_frequencies(8, 2, 12, rpm=1500, contact_angle=15)["outer"], 2)
    83.9
    """
    n_balls = check.integer(n_balls, "n_balls", 2, 1000)
    size = check.positive(ball_diameter, "ball_diameter") / check.positive(
        pitch_diameter, "pitch_diameter"
    )
    if size >= 1:
        raise ValueError("ball_diameter must be less than pitch_diameter; are they swapped?")
    shaft = check.positive(rpm, "rpm") / 60
    ratio = size * math.cos(math.radians(check.number(contact_angle, "contact_angle", 0, 90)))
    return {
        "outer": shaft * n_balls / 2 * (1 - ratio),
        "inner": shaft * n_balls / 2 * (1 + ratio),
        "ball": shaft / size * (1 - ratio**2),
        "cage": shaft / 2 * (1 - ratio),
    }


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
