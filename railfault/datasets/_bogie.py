"""Simulated axle-box acceleration of a metro bogie."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy.fft

from railfault import _validation as check
from railfault._typing import Array, Seed

# The bogie paper's Table 4, as (training, test) windows.
PAPER_COUNTS = {
    "normal": (1500, 500),
    "tread": (60, 30),
    "misalignment": (60, 30),
    "runout": (300, 50),
}
_FS = 10_000
_LEAD_IN = 2000  # samples that let the resonances settle
_SLEEPER_SPACING = 0.6  # m
_RAIL_LENGTH = 25.0  # m


@dataclass(frozen=True)
class BogieData:
    """Simulated windows X in m/s², their labels y, and the paper's split as the mask `train`.

    `rpm` is each window's mean; the speed changes steadily by `rpm_change` across it.
    """

    X: Array
    y: Array
    rpm: Array
    rpm_change: Array
    train: Array
    fs: float

    @property
    def rpm_per_sample(self) -> Array:
        return self.rpm[:, None] + self.rpm_change[:, None] * np.linspace(
            -0.5, 0.5, self.X.shape[-1]
        )


@dataclass(frozen=True)
class RunUp:
    """A simulated run-up x, with its time in s and shaft speed."""

    x: Array
    time: Array
    rpm: Array
    fs: float


def make_run_up() -> RunUp:
    """A shaft tone that rises to 30 Hz in 100 s and holds for 20 s, at 100 samples a second."""
    time = np.arange(12_000) / 100
    frequency = np.minimum(0.3 * time, 30)
    return RunUp(np.sin(2 * np.pi * np.cumsum(frequency) / 100), time, 60 * frequency, 100.0)


def make_bogie(
    counts: Mapping[str, int] | None = None,
    *,
    n_channels: int = 1,
    acceleration: float = 0.3,
    rng: Seed = None,
) -> BogieData:
    """Simulate one-second windows at 10 kS/s and 35 ± 10 km/h, in random order.

    Every class has rail roughness, sleepers, joints and sensor noise, through resonances near
    56 and 800 Hz. Severity varies, so the classes overlap.

    - ``"tread"``: a flat or peeling that strikes once a turn, or polygon wear of order 6 to 8.
    - ``"misalignment"``: assumed to be order 2, with the flange rubbing twice a turn.
    - ``"runout"``: order 1.

    Parameters
    ----------
    counts : mapping of class to number of windows, optional
        By default the bogie paper's: 2000, 90, 90 and 350. `train` keeps its shares.
    n_channels : int
        With more than one, X is (windows, channels, n), and the fault is at the first channel's
        wheel and weaker at the others.
    acceleration : float
        The train's largest acceleration or braking within a window, in m/s².
    """
    counts = {name: sum(pair) for name, pair in PAPER_COUNTS.items()} if counts is None else counts
    n_channels = check.integer(n_channels, "n_channels", 1, 64)
    acceleration = check.number(acceleration, "acceleration", 0, 8)
    for name, count in counts.items():
        check.one_of(name, "a class in counts", PAPER_COUNTS)
        check.integer(count, f"counts[{name!r}]", 0, 10**6)
    total = check.integer(sum(counts.values()), "the total of counts", 1, 10**6)
    check.within_size_limit(total * n_channels * _FS, "X", "lower the counts")
    random = np.random.default_rng(rng)
    order = random.permutation(total)
    y = np.repeat(list(counts), list(counts.values()))[order]
    train = np.concatenate(
        [
            np.arange(n) < round(n * PAPER_COUNTS[c][0] / sum(PAPER_COUNTS[c]))
            for c, n in counts.items()
        ]
    )
    speed = random.uniform(25, 45, total) / 3.6
    change = random.uniform(-acceleration, acceleration, total)
    circumference = np.pi * random.uniform(0.77, 0.84, total)
    X = np.empty((total, n_channels, _FS))
    for i in range(total):
        X[i] = _Passage(speed[i], change[i], circumference[i], random).measure(y[i], n_channels)
    rpm = 60 * speed / circumference
    rpm_change = 60 * change / circumference
    return BogieData(X if n_channels > 1 else X[:, 0], y, rpm, rpm_change, train[order], float(_FS))


class _Passage:
    """One window. Its methods give accelerations imposed at the wheel-rail contact."""

    def __init__(
        self, speed: float, acceleration: float, circumference: float, rng: "np.random.Generator"
    ) -> None:
        self.rng = rng
        self.circumference = circumference
        self.speed = speed + acceleration * (np.arange(-_LEAD_IN, _FS) / _FS - 0.5)
        self.distance = np.cumsum(self.speed) / _FS

    def measure(self, fault: str, n_channels: int) -> Array:
        rng = self.rng
        reach = np.append(1, rng.uniform(0.1, 0.5, n_channels - 1))
        contact = np.array([self.track() for _ in reach]) + np.outer(reach, self.fault(fault))
        response = scipy.fft.irfft(scipy.fft.rfft(contact) * self.transmission())[:, _LEAD_IN:]
        return response + rng.normal(0, 0.1, response.shape)

    def transmission(self) -> Array:
        f = scipy.fft.rfftfreq(len(self.speed), 1 / _FS)
        low, high = f / self.rng.normal(56, 3), f / self.rng.normal(800, 30)
        wheel_on_track = (1 + 0.3j * low) / (1 - low**2 + 0.3j * low)
        return wheel_on_track + 0.1j * high / (1 - high**2 + 0.1j * high)

    def track(self) -> Array:
        rng = self.rng
        # Irregularity that falls as wavenumber^-4 gives white acceleration of density ~ speed^3.
        density = 1e-5 * rng.lognormal(0, 0.6) * self.speed**3
        roughness = np.sqrt(density * _FS / 2) * rng.normal(size=len(self.speed))
        sleepers = self.wave(_SLEEPER_SPACING, rng.uniform(0.01, 0.08))
        return roughness + sleepers + self.impacts(_RAIL_LENGTH, rng.uniform(10, 60))

    def fault(self, name: str) -> Array:
        rng = self.rng
        turn = self.circumference
        if name == "runout":
            return self.wave(turn, rng.uniform(0.15, 1.2))
        if name == "misalignment":
            rubbing = np.sin(2 * np.pi * self.distance / turn + rng.uniform(0, np.pi)) ** 4
            friction = rng.uniform(3, 15) * rubbing * rng.normal(size=len(rubbing))
            return friction + self.wave(turn / 2, rng.uniform(0.03, 0.25))
        if name == "tread":
            kind = rng.choice(["flat", "peeling", "polygon"])
            if kind == "polygon":
                return self.wave(turn / rng.integers(6, 9), rng.uniform(0.02, 0.2))
            pits = 1 if kind == "flat" else rng.integers(3, 8)
            start = rng.uniform(0, turn)
            peak = rng.uniform(10, 100) / np.sqrt(pits)
            return np.sum(
                [self.impacts(turn, peak, start + rng.uniform(0, 0.08)) for _ in range(pits)], 0
            )
        return np.zeros_like(self.speed)

    def wave(self, wavelength: float, millimetres: float) -> Array:
        wavenumber = 2 * np.pi / wavelength
        phase = wavenumber * self.distance + self.rng.uniform(0, 2 * np.pi)
        return millimetres * 1e-3 * (wavenumber * self.speed) ** 2 * np.sin(phase)

    def impacts(self, spacing: float, peak: float, start: float | None = None) -> Array:
        """Half-millisecond blows, whose response peaks near `peak` m/s² at 35 km/h."""
        start = self.rng.uniform(0, spacing) if start is None else start
        strikes = np.diff(np.floor((self.distance - start) / spacing), prepend=np.nan) > 0
        blows = strikes * 6 * peak * self.speed / (35 / 3.6)
        blows[strikes] *= self.rng.lognormal(0, 0.15, strikes.sum())
        return np.convolve(blows, np.hanning(7)[1:-1], "same")
