"""What is usual in a set of training windows, and how far another window lies from it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from railfault._state import Stored, require
from railfault._typing import Array
from railfault.pipelines.bogie.feature_groups import GROUPS
from railfault.pipelines.bogie.features import Measurements

MIN_WINDOWS = 4  # one for each part that is held out
_USUAL_QUANTILE = 0.95
_LEAST_SPREAD = 1e-3
_POWER_ITERATIONS = 30
_MARGIN_AT_KNOWN_SPEED = 1.5
_MARGIN_ELSEWHERE = 2.5
# At a new speed, lines of fixed frequency, such as a drive's, land on orders that were quiet.
_ORDER_MARGIN_ELSEWHERE = 5.0
_SAME_SPEED = 0.05


@dataclass(frozen=True)
class Margins(Stored):
    """How many times the usual distance a familiar window may lie from a baseline.

    `at_known_speed` holds within `same_speed`, a share, of a training speed. `elsewhere` has
    a value for each feature group.
    """

    at_known_speed: float
    elsewhere: Array
    same_speed: float

    @classmethod
    def for_groups(cls, groups: list[str]) -> Self:
        follows_rpm = [GROUPS[name].needs_rpm for name in groups]
        elsewhere = np.where(follows_rpm, _ORDER_MARGIN_ELSEWHERE, _MARGIN_ELSEWHERE)
        return cls(_MARGIN_AT_KNOWN_SPEED, elsewhere, _SAME_SPEED)

    def _check_state(self) -> None:
        require(self.at_known_speed > 0 and self.elsewhere.min() > 0, "a margin is not positive")


@dataclass(frozen=True)
class Baseline(Stored):
    """The `center` and `spread` (sources, features) of some windows, the distance that is still
    `usual` in each feature group, and the windows' `speeds`, sorted."""

    center: Array
    spread: Array
    usual: Array
    group_sizes: list[int]
    speeds: Array

    @classmethod
    def around(cls, measured: Measurements) -> Self:
        """Windows of one recording are too alike to show what is usual. So hold out each quarter
        along the set's main axis of change, as a rule speed or load, and see how far it falls."""
        whole = cls._spanned_by(measured)
        scores = ((measured.values - whole.center) / whole.spread).reshape(len(measured), -1)
        order = _first_component(scores).argsort(kind="stable")
        held_out = [
            cls._spanned_by(measured[np.setdiff1d(order, part)]).distances(measured[part])
            for part in np.array_split(order, MIN_WINDOWS)
        ]
        usual = np.quantile(np.vstack(held_out), _USUAL_QUANTILE, axis=0)
        return replace(whole, usual=np.maximum(usual, 1))

    @classmethod
    def _spanned_by(cls, measured: Measurements) -> Self:
        group_sizes = measured.features.group_sizes
        return cls(
            measured.values.mean(axis=0),
            measured.values.std(axis=0) + _LEAST_SPREAD,
            np.ones(len(group_sizes)),
            group_sizes,
            np.empty(0) if measured.rpm is None else np.unique(measured.rpm),
        )

    def distances(self, measured: Measurements) -> Array:
        """(windows, groups): the root mean square z-score, as a multiple of the usual one."""
        squares = (((measured.values - self.center) / self.spread) ** 2).mean(axis=1)
        starts = np.cumsum(self.group_sizes) - self.group_sizes
        return np.sqrt(np.add.reduceat(squares, starts, axis=1) / self.group_sizes) / self.usual

    def is_familiar(self, measured: Measurements, margins: Margins, rpm: Array | None) -> Array:
        allowed = margins.elsewhere
        if rpm is not None:
            reach = np.outer([1 - margins.same_speed, 1 + margins.same_speed], rpm)
            below, above = self.speeds.searchsorted(reach)
            allowed = np.where((below < above)[:, None], margins.at_known_speed, allowed)
        return (self.distances(measured) / allowed).max(axis=1) <= 1

    def _check_state(self) -> None:
        require(
            self.center.shape == self.spread.shape
            and self.center.shape[1:] == (sum(self.group_sizes),)
            and self.usual.shape == (len(self.group_sizes),)
            and self.speeds.ndim == 1,
            "its baseline's arrays do not fit together",
        )
        require(
            np.isfinite(self.center).all() and self.spread.min() > 0 and self.usual.min() > 0,
            "its baseline has impossible values",
        )


def _first_component(centered: Array) -> Array:
    """By power iteration, which stays linear in both rows and columns."""
    scores = centered @ centered[np.einsum("ij,ij->i", centered, centered).argmax()]
    for _ in range(_POWER_ITERATIONS):
        scores = centered @ (scores @ centered)
        scores /= np.linalg.norm(scores) or 1
    return scores
