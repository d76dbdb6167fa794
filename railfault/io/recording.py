"""What a file offers, and the recording chosen from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from railfault._typing import Array
from railfault.io.timing import Timing
from railfault.signal import SpeedLog


@dataclass(frozen=True)
class Recording:
    """The samples that were read from a file.

    Attributes
    ----------
    data : ndarray of shape (channels, n)
        The samples.
    fs : float or None
        The sample rate in Hz, or None if neither the file nor the caller gave it.
    channels : list of str
        Their names.
    rpm : float, SpeedLog or None
        If a speed was asked for.
    units : list of str or None
        Each channel's unit as the file writes it, or None.
    start : datetime or None
        The time of the first sample, without a zone: in UTC if the file gives one.

    Examples
    --------
    >>> import numpy as np
    >>> import railfault as rf
    >>> np.savez("axle.npz", x=np.sin(np.arange(100)), fs=2000)
    >>> recording = rf.io.read_signal("axle.npz")
    >>> recording.channels, recording.fs
    (['x'], 2000.0)
    """

    data: Array
    fs: float | None
    channels: list[str]
    rpm: "float | SpeedLog | None" = None
    units: list[str | None] = field(default_factory=list)
    start: datetime | None = None


@dataclass(frozen=True)
class Variable:
    """Samples (n,) or (channels, n) that a file offers under one name, read only if wanted.

    `locate` names a sample's place, where the file has better ones than its number.
    """

    name: str
    samples: Callable[[], Array]
    timing: Callable[[], Timing] = Timing
    unit: str = ""
    locate: Callable[[int], str] | None = None
    array: str | None = None  # the name of the larger array that it is a row of

    def place(self, index: int) -> str:
        return self.locate(index) if self.locate else sample_of(self.name)(index)


def sample_of(name: str) -> Callable[[int], str]:
    """Names a place in an array, where a table would name a line."""
    return lambda index: f"{name!r}, sample {index}"
