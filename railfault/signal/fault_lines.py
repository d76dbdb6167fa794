"""Searches every band's envelope for known fault frequencies, with a significance for each."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.special
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._typing import Array, Band
from railfault.signal.demodulation import demodulate
from railfault.signal.levels import power_of, rounding_share, unit_rows

_HARMONICS = 3
_MIN_CYCLES = 8
_MIN_BAND_BINS = 256
_MAX_LEVELS = 7
_FLOOR_BINS = 32  # on each side of a line
# The two race frequencies add up to a multiple of the shaft's, so one fault's sidebands fall
# exactly on the other's lines. In each band, lines under half the leader's height do not count.
_SIDEBAND_SHARE = 0.25


@dataclass(frozen=True)
class FaultLine:
    """The best evidence for one fault: its frequency as found and its band, both in Hz.

    `p_value` bounds the chance that noise would give any fault sought such evidence, in any
    band. The bound assumes Gaussian noise.
    """

    frequency: float
    band: Band
    p_value: float
    significant: bool


@dataclass(frozen=True)
class FaultSearch:
    """`lines` by fault name, strongest first."""

    lines: dict[str, FaultLine]

    @property
    def detected(self) -> list[str]:
        return [name for name, line in self.lines.items() if line.significant]

    @property
    def best_band(self) -> Band | None:
        return self.lines[self.detected[0]].band if self.detected else None


def find_fault_lines(
    x: ArrayLike,
    fs: float,
    frequencies: Mapping[str, float],
    *,
    level: float = 0.001,
    tolerance: float = 0.02,
) -> FaultSearch:
    """Choose, for each named fault frequency, the band that shows it best.

    Evidence is a line at the frequency itself, or at two of its first three harmonics, in the
    squared envelope's spectrum. The p-values allow for every band, frequency and fault tried.
    A fault is named only if, in some band, its lines are at least half as high as any other's.

    Parameters
    ----------
    x : array_like of shape (n,)
    fs : float
    frequencies : mapping of name to Hz, such as `bearing_frequencies` gives
    level : float
        The accepted chance that noise alone names a fault.
    tolerance : float
        The share by which slip, or a wrong speed, may move a line. Any other line within it,
        such as a shaft harmonic, passes for the fault.
    """
    signal = check.one_signal(x, min_length=2 * _MIN_BAND_BINS)
    fs = check.positive(fs, "fs")
    level = check.number(level, "level", 0, 1)
    tolerance = check.number(tolerance, "tolerance", 0, 0.2)
    if not isinstance(frequencies, Mapping) or not frequencies:
        raise TypeError("frequencies must map names to Hz, such as {'outer': 81.1}")
    resolution = fs / len(signal)
    candidates = {}
    for name, frequency in frequencies.items():
        what = f"frequencies[{name!r}], for this length and sample rate,"
        line = check.number(frequency, what, _MIN_CYCLES * resolution, fs / 10) / resolution
        steps = math.ceil(line * tolerance * _HARMONICS)
        candidates[name] = line * (1 + tolerance * np.linspace(-1, 1, 2 * steps + 1))

    best: dict[str, tuple[float, float, Band]] = {}
    n_tests = 0
    narrowest = max(bins[-1] for bins in candidates.values()) * (_HARMONICS + 1)
    for (low, high), power, floor in _envelope_spectra(signal, narrowest):
        evidence = {name: _best_candidate(power, bins, floor) for name, bins in candidates.items()}
        leading_strength = min(evidence.values())[2]
        for name, (log_p, line, strength) in evidence.items():
            n_tests += 2 * len(candidates[name])
            found = (
                log_p if strength >= _SIDEBAND_SHARE * leading_strength else 0.0,
                line * resolution,
                (low * resolution, high * resolution),
            )
            best[name] = min(found, best.get(name, found))

    lines = {}
    for name, (log_p_value, frequency, band) in sorted(best.items(), key=lambda item: item[1]):
        p_value = min(1.0, math.exp(log_p_value) * n_tests)
        lines[name] = FaultLine(frequency, band, p_value, p_value < level)
    return FaultSearch(lines)


def _envelope_spectra(x: Array, narrowest: float) -> Iterator[tuple[tuple[int, int], Array, float]]:
    """Yield half-overlapping bands of halving width, each with its squared envelope's power
    spectrum and the power that rounding alone could put there."""
    spectrum = scipy.fft.rfft(unit_rows(x)[0][0].astype(float), norm="forward")
    floor = power_of(spectrum).sum() ** 2 * rounding_share(x.dtype) + 1e-300
    for depth in range(_MAX_LEVELS):
        width = (len(x) // 2) >> depth
        if width < max(narrowest, _MIN_BAND_BINS):
            return
        n = scipy.fft.next_fast_len(2 * width, real=True)
        for low in range(0, len(x) // 2 - width + 1, width // 2):
            squared = power_of(demodulate(spectrum, low, low + width, n))
            power = power_of(scipy.fft.rfft(squared, norm="forward")[:width])
            yield (low, low + width), power, floor / float(n) ** 4


def _best_candidate(power: Array, bins: Array, floor: float) -> tuple[float, float, float]:
    """The log p-value, bin and summed power of the candidate least like noise, judged by its
    first harmonic or by two out of three."""
    tails = []
    strength = np.zeros(len(bins))
    for harmonic in range(1, _HARMONICS + 1):
        lines = np.rint(harmonic * bins).astype(int)
        strength += power[lines]
        reach = min(_FLOOR_BINS, lines[0] - 1)
        around = power[lines[0] - reach : lines[-1] + reach + 1]
        rank = (len(around) + 1) // 2
        ratio = power[lines] / max(np.partition(around, rank - 1)[rank - 1], floor)
        # Noise bins are exponential. One exceeds `ratio` times the rank-th smallest of m
        # others with probability prod((m - i) / (m - i + ratio) for i < rank).
        rest = len(around) - rank + 1
        tails.append(scipy.special.betaln(rest + ratio, rank) - scipy.special.betaln(rest, rank))
    log_p = np.minimum(tails[0], np.log(3) + 2 * np.sort(tails, axis=0)[1])
    best = np.lexsort((-strength, log_p))[0]
    return float(log_p[best]), float(bins[best]), float(strength[best])
