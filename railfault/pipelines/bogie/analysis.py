"""An analyst's first look at one signal: its modes, its best band and that band's envelope."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault import signal
from railfault._typing import Array, Band
from railfault.signal.levels import unit_rows
from railfault.signal.spectral_kurtosis import MIN_BINS

_BANDS_IN_SAMPLE_RATE = 32


@dataclass(frozen=True)
class Analysis:
    """What `analyze` found.

    Attributes
    ----------
    modes, energy_shares : the decomposition, and each mode's share of the signal's variance
    protrugram, search : the two ways to choose a band; `search` is None without `faults`
    best_band : (low, high) in Hz: that of the fault found, or else the protrugram's
    envelope : that band's envelope spectrum
    """

    modes: signal.VMDResult
    energy_shares: Array
    protrugram: signal.Protrugram
    search: signal.FaultSearch | None
    best_band: Band
    envelope: signal.EnvelopeSpectrum


def analyze(
    x: ArrayLike,
    fs: float,
    *,
    faults: Mapping[str, float] | None = None,
    n_modes: int = 5,
    bandwidth: float | None = None,
) -> Analysis:
    """Decompose one signal, and choose the band that shows its impacts.

    `faults` maps names to Hz. The protrugram's `bandwidth` is fs/32 by default.
    """
    samples = check.one_signal(x)
    fs = check.positive(fs, "fs")
    if not np.ptp(samples):
        raise ValueError("the signal is constant; is the sensor dead?")
    samples = samples - samples.mean(dtype=float)
    if bandwidth is None:
        bandwidth = max(fs / _BANDS_IN_SAMPLE_RATE, MIN_BINS * fs / len(samples))
    modes = signal.vmd(samples, n_modes, fs=fs, init="peaks")
    unit, scale = unit_rows(samples)
    shares = np.var(modes.modes / scale, axis=1) / unit.var()
    protrugram = signal.protrugram(samples, fs, bandwidth)
    search = signal.find_fault_lines(samples, fs, faults) if faults else None
    band: Band = (search and search.best_band) or protrugram.best_band or (0, fs / 2)
    envelope = signal.envelope_spectrum(samples, fs, band=band)
    return Analysis(modes, shares, protrugram, search, band, envelope)
