"""Cuts recordings into windows that remember where they came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from railfault import _validation as check
from railfault._typing import Array


@dataclass(frozen=True)
class Windows:
    """Windows X, and for each its label y, group, rpm, and first sample in its recording."""

    X: Array
    y: Array | None
    groups: Array
    rpm: Array | None
    start: Array


def cut(x: Array, window: int, hop: int) -> Array:
    """A view of x (..., n) as (windows, ..., window)."""
    return np.moveaxis(
        np.lib.stride_tricks.sliding_window_view(x, window, -1)[..., ::hop, :], -2, 0
    )


def make_windows(
    recordings: Any,
    window: int,
    *,
    hop: int | None = None,
    labels: Sequence[Any] | None = None,
    rpm: Any = None,
    groups: Sequence[Any] | None = None,
) -> Windows:
    """Cut a list of recordings, each (n,) or (channels, n), into windows `hop` samples apart.

    `labels`, `rpm` and `groups` have one entry for each recording; an rpm is a number or has one
    value per sample. Groups default to the recordings' numbers. What remains of a recording
    after its last whole window is left out.

    An array in place of the list is one recording. Its windows are a view, so a memory map
    stays on disk.
    """
    window = check.integer(window, "window", 1, 2**62)
    hop = window if hop is None else check.integer(hop, "hop", 1, 2**62)
    if not isinstance(recordings, (list, tuple)):
        recordings, rpm = [recordings], rpm if rpm is None or isinstance(rpm, list) else [rpm]
    signals = [
        check.real_array(x, f"recording {i}", masked_as_nan=True) for i, x in enumerate(recordings)
    ]
    if not signals:
        raise ValueError("recordings is empty")
    if np.isscalar(rpm):
        rpm = [rpm] * len(signals)
    for name, entries in (("labels", labels), ("rpm", rpm), ("groups", groups)):
        if entries is not None and (isinstance(entries, str) or len(entries) != len(signals)):
            raise ValueError(
                f"{name} must be a list with one entry for each of {len(signals)} recordings"
            )
    for i, x in enumerate(signals):
        if x.ndim not in (1, 2) or x.shape[:-1] != signals[0].shape[:-1] or x.shape[-1] < window:
            raise ValueError(
                f"recording {i} has shape {x.shape}; each must be (n,) or (channels, n), with the "
                f"same channels and at least window={window} samples"
            )
        if rpm is not None and np.shape(rpm[i]) not in ((), x.shape[-1:]):
            raise ValueError(f"rpm of recording {i} must be a number, or have one value per sample")
    pieces = [cut(x, window, hop) for x in signals]
    counts = [len(piece) for piece in pieces]
    if rpm is None:
        speeds = None
    elif all(np.ndim(speed) == 0 for speed in rpm):
        speeds = np.repeat(check.real_array(rpm, "rpm").astype(float), counts)
    else:
        traces = (
            np.broadcast_to(speed, x.shape[-1]) for speed, x in zip(rpm, signals, strict=True)
        )
        speeds = _join([cut(trace, window, hop) for trace in traces])
    return Windows(
        _join(pieces),
        None if labels is None else np.repeat(labels, counts),
        np.repeat(np.arange(len(signals)) if groups is None else groups, counts),
        speeds,
        np.concatenate([np.arange(count) * hop for count in counts]),
    )


def _join(pieces: list[Array]) -> Array:
    if len(pieces) == 1:
        return pieces[0]
    check.within_size_limit(sum(piece.size for piece in pieces), "the windows", "take a larger hop")
    return np.concatenate(pieces)
