"""The geometry of a run: where its points lie, and where they stop following one another."""

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._typing import Array

# In usual steps.
_LONGEST_STEP = 1.75
_LONGEST_STEP_BACK = 0.5


class Track:
    """The positions of a run in m, with its `spacing` and the points that it `jumps_before`."""

    def __init__(self, position: ArrayLike) -> None:
        self.position = check.one_signal(position, name="position").astype(float)
        steps = np.diff(self.position)
        if not steps.any():
            raise ValueError("position never changes; give each point's place on the line in m")
        relative = steps / np.percentile(steps[steps != 0], 50, method="lower")
        jumps = (relative > _LONGEST_STEP) | (relative < -_LONGEST_STEP_BACK)
        self.jumps_before = np.append(False, jumps)
        self.spacing = float(abs(steps[~jumps].mean()))

    def curve(self, values: ArrayLike, name: str) -> Array:
        """A float for each point, NaN where it was not measured."""
        curve = check.real_array(values, name, masked_as_nan=True).astype(float)
        if curve.shape != self.position.shape:
            raise ValueError(
                f"{name} has shape {curve.shape}, but position has {self.position.shape}"
            )
        return np.where(np.isfinite(curve), curve, np.nan)

    def gradient_between(self, supports: ArrayLike, height: Array) -> Array:
        """Each span's slope in mm/m, which is ‰; NaN where a support's height is unknown."""
        places = np.unique(check.one_signal(supports, name="supports"))
        order = self.position.argsort()
        position = self.position[order]
        heights = np.interp(places, position, height[order], left=np.nan, right=np.nan)
        after = position.searchsorted(places).clip(1, len(position) - 1)
        heights[position[after] - position[after - 1] > _LONGEST_STEP * self.spacing] = np.nan
        slopes = np.concatenate([[np.nan], np.diff(heights) / np.diff(places), [np.nan]])
        spans = places.searchsorted(self.position, "right")
        spans[self.position == places[-1]] -= 1
        return slopes[spans]
