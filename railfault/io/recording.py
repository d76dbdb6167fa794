"""What a file offers, and the recording chosen from it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from railfault._parallel import blocks
from railfault._typing import Array
from railfault._validation import all_finite
from railfault.io.files import ReadError
from railfault.pipelines.bogie.windows import RATE_TOLERANCE
from railfault.signal import SpeedLog

RATE_NAME = r"fs|sr|sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)"
TIME_NAME = re.compile(
    r"t|x value|(?:elapsed |rel(?:ative)? |date ?)?time(?: ?stamps?)?|seconds|zeit|temps|tiempo"
)
_UNEVEN = 0.3  # steps; time stamps are often rounded
_BLOCK = 2**14


@dataclass(frozen=True)
class Recording:
    """`data` (channels, n), the `channels`' names, and `fs` in Hz, or None if nothing gave it.

    `rpm` is a number or a `SpeedLog`, if a speed was asked for.
    """

    data: Array
    fs: float | None
    channels: list[str]
    rpm: "float | SpeedLog | None" = None


@dataclass(frozen=True)
class Log:
    """Values that may have gaps, with their `times` in seconds or their `rate`, if known.

    Without `has_unit`, it is a guess that the times are in seconds.
    """

    values: Array
    times: Array | None = None
    rate: float | None = None
    has_unit: bool = True


@dataclass(frozen=True)
class Variable:
    """Samples that a file offers under one name, read and checked only if chosen.

    `load` gives an array (n,) or (channels, n), and its sample rate if the file has one.
    `load_log` is for a variable that has times, which may then be uneven.
    """

    name: str
    load: Callable[[], tuple[Array, float | None]]
    load_log: Callable[[], Log] | None = None
    is_row: bool = False  # of a larger array

    def log(self) -> Log:
        if self.load_log is not None:
            return self.load_log()
        values, rate = self.load()
        return Log(values, rate=rate)


def sample_of(name: str) -> Callable[[int], str]:
    """Names a place in an array, where a table would name a line."""
    return lambda index: f"{name!r}, sample {index}"


def rates_disagree(rates: list[float]) -> bool:
    return bool(rates) and max(rates) > (1 + RATE_TOLERANCE) * min(rates)


def refuse_gaps(values: Array, place: Callable[[int], str]) -> None:
    if not all_finite(values):
        where = place(int(np.isfinite(values).argmin()))
        raise ReadError(
            f"{where}: the value is empty, NaN or infinite; fill the gap or cut the record there"
        )


def rate_from_times(times: Array, place: Callable[[int], str]) -> float:
    """Samples per unit of time, for evenly spaced `times`."""
    refuse_gaps(times, place)
    if len(times) < 2:
        raise ReadError("it has only one sample")
    times = times.astype(float, copy=False)
    duration = times[-1] - times[0]
    step = duration / (len(times) - 1)
    ramp = np.arange(_BLOCK + 1) * step
    largest_drift = largest_jolt = 0.0
    for block in blocks(len(times) - 1, _BLOCK):
        stamps = times[block.start : block.stop + 1]
        off = stamps - ramp[: len(stamps)]
        due = times[0] + block.start * step
        low, high = off.min() - due, off.max() - due
        largest_drift = max(largest_drift, -low, high)
        if high - low > _UNEVEN * step:
            largest_jolt = max(largest_jolt, np.abs(np.diff(off)).max())
    if not step > 0 or max(largest_jolt, largest_drift) > _UNEVEN * step:
        steps = np.diff(times)
        farthest = np.abs(np.cumsum(steps - step)).argmax()
        usual = np.median(steps)
        odd = np.abs(steps - usual) > _UNEVEN * usual
        index = int(odd.argmax() if odd.any() else farthest) + 1
        raise ReadError(
            f"{place(index)}: sampling is uneven, with a step of {steps[index - 1]:g} against the "
            f"usual {usual:g}; split the record there, resample it, or export more digits"
        )
    # As many digits as the time stamps' own rounding supports.
    rate = 1 / step
    doubt = max(2 * largest_drift / duration, 1e-12)
    roundings = (float(f"{rate:.{digits}g}") for digits in range(3, 18))
    return next(rounded for rounded in roundings if abs(rounded - rate) <= doubt * rate)
