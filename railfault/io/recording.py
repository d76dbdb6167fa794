"""What a file offers, and the recording chosen from it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from railfault._typing import Array
from railfault.io._files import ReadError

RATE_NAME = r"fs|sr|sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)"
TIME_NAME = re.compile(
    r"t|x value|(?:elapsed |rel(?:ative)? |date ?)?time(?: ?stamps?)?|seconds|zeit|temps|tiempo"
)
_UNEVEN = 0.3  # steps; time stamps are often rounded


@dataclass(frozen=True)
class Recording:
    """`data` (channels, n), the `channels`' names, and `fs` in Hz, or None if nothing gave it."""

    data: Array
    fs: float | None
    channels: list[str]


@dataclass(frozen=True)
class Variable:
    """Samples that a file offers under one name, read and checked only if chosen.

    `load` gives an array (n,) or (channels, n), and its sample rate if the file has one.
    """

    name: str
    load: Callable[[], tuple[Array, float | None]]


def refuse_gaps(values: Array, place: Callable[[int], str]) -> None:
    if not (np.isfinite(values.min()) and np.isfinite(values.max())):
        where = place(int(np.isfinite(values).argmin()))
        raise ReadError(
            f"{where}: the value is empty, NaN or infinite; fill the gap or cut the record there"
        )


def rate_from_times(times: Array, place: Callable[[int], str]) -> float:
    """Samples per unit of time, for evenly spaced `times`."""
    refuse_gaps(times, place)
    if len(times) < 2:
        raise ReadError("it has only one sample")
    times = times.astype(float) - times[0]
    step, steps = times[-1] / (len(times) - 1), np.diff(times)
    drift = np.abs(times - np.arange(len(times)) * step)
    if not step > 0 or max(steps.max() - step, step - steps.min(), drift.max()) > _UNEVEN * step:
        usual = np.median(steps)
        odd = np.abs(steps - usual) > _UNEVEN * usual
        index = int(odd.argmax()) + 1 if odd.any() else max(int(drift.argmax()), 1)
        raise ReadError(
            f"{place(index)}: sampling is uneven, with a step of {steps[index - 1]:g} against the "
            f"usual {usual:g}; split the record there, resample it, or export more digits"
        )
    # As many digits as the time stamps' own rounding supports.
    rate, doubt = 1 / step, max(2 * drift.max() / times[-1], 1e-12)
    roundings = (float(f"{rate:.{digits}g}") for digits in range(3, 18))
    return next(rounded for rounded in roundings if abs(rounded - rate) <= doubt * rate)
