"""The stretches of a mask."""

import numpy as np

from railfault._typing import Array


def runs(mask: Array, cut_before: Array | None = None) -> list[slice]:
    """The stretches where `mask` holds, also cut before each point marked in `cut_before`."""
    joined = mask[1:] & mask[:-1]
    if cut_before is not None:
        joined &= ~cut_before[1:]
    starts = np.flatnonzero(mask & np.append(True, ~joined))
    stops = np.flatnonzero(mask & np.append(~joined, True)) + 1
    return list(map(slice, starts.tolist(), stops.tolist()))
