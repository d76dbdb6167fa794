"""How far a window lies from a set of training windows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from railfault._typing import Array

PARTS = 4
_QUANTILE = 0.95
_LEAST_SPREAD = 1e-3


@dataclass(frozen=True)
class Region:
    """Each feature's centre and spread, and for each group the distance that is still usual."""

    center: Array
    spread: Array
    usual: Array

    @classmethod
    def around(cls, features: Array, group_sizes: list[int]) -> Self:
        """Windows of one recording are too alike to show what is usual. So hold out each quarter
        along the set's main axis of change, as a rule speed or load, and see how far it falls."""
        whole = cls._spanned_by(features, len(group_sizes))
        along = _first_component((features - whole.center) / whole.spread)
        held_out = [
            cls._spanned_by(np.delete(features, part, 0), len(group_sizes)).distances(
                features[part], group_sizes
            )
            for part in np.array_split(along.argsort(kind="stable"), PARTS)
        ]
        usual = np.quantile(np.vstack(held_out), _QUANTILE, axis=0)
        return cls(whole.center, whole.spread, np.maximum(usual, 1))

    @classmethod
    def _spanned_by(cls, features: Array, n_groups: int) -> Self:
        return cls(features.mean(axis=0), features.std(axis=0) + _LEAST_SPREAD, np.ones(n_groups))

    def distances(self, features: Array, group_sizes: list[int]) -> Array:
        """(windows, groups): the root mean square z-score, as a multiple of the usual one."""
        squares = ((features - self.center) / self.spread) ** 2
        starts = np.cumsum(group_sizes) - group_sizes
        return np.sqrt(np.add.reduceat(squares, starts, axis=1) / group_sizes) / self.usual


def _first_component(centered: Array) -> Array:
    """By power iteration, which stays linear in both rows and columns."""
    scores = centered @ centered[np.einsum("ij,ij->i", centered, centered).argmax()]
    for _ in range(30):
        scores = centered @ (scores @ centered)
        scores /= np.linalg.norm(scores) or 1
    return scores
