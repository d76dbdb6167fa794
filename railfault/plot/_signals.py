"""Signals, modes and spectra."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._typing import Array
from railfault.plot._drawing import axes_or_new, draw, legend_above, literal, require_single
from railfault.signal import EnvelopeSpectrum, Kurtogram, OrderSpectrum, Protrugram, VMDResult

_HARMONICS = 3


def signal(
    x: ArrayLike, fs: float, *, unit: str = "signal unit", start: float = 0.0, ax: Any = None
) -> Any:
    """Draw one signal against time. A long one is thinned, keeping its peaks.

    Parameters
    ----------
    x : array_like of shape (n,)
        The signal.
    fs : float
        Sample rate in Hz.
    unit : str
        The signal's unit, for the axis label.
    start : float
        The first sample's time, in s.
    ax : matplotlib Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib Axes
        Those drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import railfault as rf
    >>> ax = rf.plot.signal(np.sin(np.arange(500) / 10), 1000, unit="g")
    """
    samples = check.one_signal(x)
    fs = check.positive(fs, "fs")
    ax = axes_or_new(ax)
    draw(ax, start + np.arange(len(samples)) / fs, samples)
    ax.set(xlabel="Time (s)", ylabel=f"Amplitude ({literal(unit)})")
    return ax


def modes(result: VMDResult, *, unit: str = "signal unit", axes: Any = None) -> Any:
    """Draw each mode beside its spectrum.

    Parameters
    ----------
    result : VMDResult
        Of one signal.
    unit : str
        The signal's unit, for the axis label.
    axes : array of matplotlib Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    ndarray of matplotlib Axes
        Of shape (n_modes, 2).

    Examples
    --------
    >>> import numpy as np
    >>> import railfault as rf
    >>> rf.plot.modes(rf.vmd(np.sin(np.arange(500)), 3)).shape
    (3, 2)
    """
    require_single(result.modes, 2)
    n_modes, n = result.modes.shape
    axes = axes_or_new(axes, n_modes, 2, sharex="col", squeeze=False)
    frequencies = np.fft.rfftfreq(n, 1 / result.fs)
    for k, (mode, (left, right)) in enumerate(zip(result.modes, axes, strict=True)):
        signal(mode, result.fs, ax=left).set(xlabel="", ylabel=f"Mode {k + 1}")
        draw(right, frequencies, np.abs(np.fft.rfft(mode)) * (2 / n))
        center = result.center_frequencies[k]
        right.axvline(center, color="C1", linewidth=0.8, zorder=0, label=f"{center:.5g} Hz")
        right.legend(loc="upper right" if center < result.fs / 4 else "upper left", frameon=False)
    axes[0, 0].set_title(f"Amplitude ({literal(unit)})", size="medium")
    axes[0, 1].set_title(f"Spectrum ({literal(unit)})", size="medium")
    axes[-1, 0].set_xlabel("Time (s)")
    axes[-1, 1].set_xlabel("Frequency (Hz)")
    return axes


def protrugram(result: Protrugram, *, ax: Any = None) -> Any:
    """Kurtosis against centre frequency, with the best band shaded.

    Parameters
    ----------
    result : Protrugram
        Of one signal.
    ax : matplotlib Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib Axes
        Those drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import railfault as rf
    >>> x = np.random.default_rng(0).normal(size=4096)
    >>> ax = rf.plot.protrugram(rf.protrugram(x, 2000, 100))
    """
    require_single(result.kurtosis, 1)
    ax = axes_or_new(ax)
    draw(ax, result.center_frequencies, result.kurtosis)
    if result.best_band:
        label = "best band, {:.0f} to {:.0f} Hz".format(*result.best_band)
        ax.axvspan(*result.best_band, color="C1", alpha=0.25, label=label)
        legend_above(ax)
    ax.set(xlabel="Centre frequency (Hz)", ylabel="Envelope spectrum kurtosis")
    return ax


def kurtogram(result: Kurtogram, *, ax: Any = None) -> Any:
    """Kurtosis by frequency and level.

    Parameters
    ----------
    result : Kurtogram
        Of one signal.
    ax : matplotlib Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib Axes
        Those drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import railfault as rf
    >>> ax = rf.plot.kurtogram(rf.kurtogram(np.random.default_rng(0).normal(size=4096), 2000))
    """
    require_single(result.kurtosis, 2)
    ax = axes_or_new(ax)
    rows = len(result.levels)
    extent = (0, result.frequencies[-1] + result.frequencies[0], rows - 0.5, -0.5)
    image = ax.imshow(result.kurtosis, aspect="auto", extent=extent, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="Excess kurtosis")
    ax.set_yticks(range(rows), [f"{level:.1f}".removesuffix(".0") for level in result.levels])
    ax.set(xlabel="Frequency (Hz)", ylabel="Level")
    if result.best_band:
        ax.set_title("Best band: {:.0f} to {:.0f} Hz".format(*result.best_band), size="medium")
    return ax


def envelope_spectrum(
    result: EnvelopeSpectrum,
    *,
    faults: Mapping[str, float] | None = None,
    fmax: float | None = None,
    unit: str = "signal unit",
    ax: Any = None,
) -> Any:
    """Draw an envelope spectrum, with three harmonics of each fault.

    Parameters
    ----------
    result : EnvelopeSpectrum
        Of one signal.
    faults : dict, optional
        Names to Hz.
    fmax : float, optional
        The highest frequency shown, in Hz.
    unit : str
        The signal's unit, for the axis label.
    ax : matplotlib Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib Axes
        Those drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import railfault as rf
    >>> spectrum = rf.envelope_spectrum(np.random.default_rng(0).normal(size=2000), 2000)
    >>> ax = rf.plot.envelope_spectrum(spectrum, faults={"outer": 84})
    """
    ax = _lines(result.frequencies, result.amplitudes, faults or {}, fmax, ax)
    ax.set(xlabel="Frequency (Hz)", ylabel=f"Envelope amplitude ({literal(unit)})")
    return ax


def order_spectrum(
    result: OrderSpectrum,
    *,
    faults: Mapping[str, float] | None = None,
    max_order: float | None = None,
    unit: str = "signal unit",
    ax: Any = None,
) -> Any:
    """Draw an order spectrum, with three harmonics of each fault.

    Parameters
    ----------
    result : OrderSpectrum
        Of one signal.
    faults : dict, optional
        Names to orders.
    max_order : float, optional
        The highest order shown.
    unit : str
        The signal's unit, for the axis label.
    ax : matplotlib Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib Axes
        Those drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import railfault as rf
    >>> ax = rf.plot.order_spectrum(rf.order_spectrum(np.sin(np.arange(2000)), 2000, 600))
    """
    ax = _lines(result.orders, result.amplitudes, faults or {}, max_order, ax)
    ax.set(xlabel="Order (per revolution)", ylabel=f"Amplitude ({literal(unit)})")
    return ax


def _lines(
    x: Array, amplitudes: Array, faults: Mapping[str, float], top: float | None, ax: Any
) -> Any:
    require_single(amplitudes, 1)
    ax = axes_or_new(ax)
    top = top or (1.15 * _HARMONICS * max(faults.values()) if faults else x[-1])
    draw(ax, x[x <= top], amplitudes[x <= top])
    marks = [
        ax.vlines(
            line * np.arange(1, _HARMONICS + 1), 0, 1, f"C{i % 9 + 1}", "dashed",
            linewidth=0.9, zorder=0, transform=ax.get_xaxis_transform(),
        )
        for i, line in enumerate(faults.values())
    ]  # fmt: skip
    if faults:
        legend_above(ax, marks, [f" {literal(name)}, {line:.4g}" for name, line in faults.items()])
    ax.set(xlim=(0, min(top, x[-1])), ylim=(0, None))
    return ax
