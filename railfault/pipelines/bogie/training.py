"""Turns whole recordings into what a model trains on."""

from collections.abc import Sequence

import numpy as np

from railfault._parallel import blocks
from railfault._typing import Array
from railfault.pipelines.bogie import quality
from railfault.pipelines.bogie.features import Measurements
from railfault.pipelines.bogie.model import STANDSTILL_SHARE, BogieModel
from railfault.signal.speed import Rpm, SpeedTrace, is_turning

DEFAULT_WINDOW = 16_384
_NEARLY_AS_LONG = 0.9
_SAMPLES_AT_ONCE = 2**22


def choose_window(lengths: Sequence[int]) -> int:
    """The default, or what nearly fits the typical recording. A few short ones do not set it."""
    wanted = min(DEFAULT_WINDOW, sorted(lengths)[len(lengths) // 2])
    return min(wanted, *(n for n in lengths if n >= _NEARLY_AS_LONG * wanted))


def measure_running(
    model: BogieModel, signal: Array, rpm: Rpm | None, window: int, names: Sequence[str]
) -> Measurements:
    """The whole windows of signal (channels, n), less those at standstill or of unknown speed."""
    starts = np.arange(signal.shape[1] // window) * window
    speed = None if rpm is None else SpeedTrace(rpm, signal.shape[1], model.fs)
    if speed is not None:
        traces = (speed[start : start + window] for start in starts)
        ranges = np.array([(trace.min(), trace.max()) for trace in traces])
        known = is_turning(ranges)
        standstill = STANDSTILL_SHARE * ranges[known].max(initial=0)
        starts = starts[known & ~quality.is_standing(ranges, standstill)]
        if not len(starts):
            raise ValueError("it is at standstill, or its speed is unknown, throughout")
    parts = []
    for rows in blocks(len(starts), _SAMPLES_AT_ONCE // (window * len(signal))):
        spans = [slice(start, start + window) for start in starts[rows].tolist()]
        windows = np.stack([signal[:, span] for span in spans])
        dead = np.argwhere(quality.unusable(windows) != "")
        if len(dead):
            row, channel = dead[0]
            raise ValueError(
                f"{names[channel]!r} is constant from sample {spans[row].start}; cut that out, "
                "or choose other channels"
            )
        speeds = None if speed is None else np.stack([speed[span] for span in spans])
        parts.append(model.measure(windows, speeds))
    return Measurements.concatenate(parts)
