"""The catenary paper's rules for how many modes to take, and which."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._parallel import parallel_map
from railfault._typing import Array
from railfault.signal.decomposition import vmd
from railfault.signal.levels import unit_rows


@dataclass(frozen=True)
class ModeSelection:
    """The chosen count, and the centres in Hz for each count tried.

    `stable` is false unless two larger counts agree with the choice.
    """

    n_modes: int
    center_frequencies: dict[int, Array]
    stable: bool

    @classmethod
    def from_centers(cls, centers: Mapping[int, ArrayLike], rtol: float = 0.02) -> "ModeSelection":
        """Take the smallest count whose top centre is within `rtol` of every larger count's."""
        arrays = {count: np.asarray(centers[count]) for count in sorted(centers)}
        tops = np.array([row.max() for row in arrays.values()])
        first = next(i for i, top in enumerate(tops) if np.allclose(top, tops[i:], rtol, atol=0))
        return cls(list(arrays)[first], arrays, stable=len(tops) - first > 2)


def select_n_modes(
    x: ArrayLike,
    *,
    max_modes: int = 10,
    min_modes: int = 2,
    rtol: float = 0.02,
    workers: int = 1,
    **options: Any,
) -> ModeSelection:
    """Choose a mode count for one signal: where its highest centre stops rising.

    Other keywords go to `vmd`. On noisy signals the choice wanders; check ``.stable``.
    """
    signal = check.one_signal(x)
    min_modes = check.integer(min_modes, "min_modes", 1, 100)
    counts = range(min_modes, check.integer(max_modes, "max_modes", min_modes, 100) + 1)
    rtol = check.number(rtol, "rtol", 0, 1)
    if options.get("rng") is not None:
        # Threads would draw from a shared generator in any order.
        options["rng"] = int(np.random.default_rng(options["rng"]).integers(2**63))
    centers = parallel_map(lambda k: vmd(signal, k, **options).center_frequencies, counts, workers)
    return ModeSelection.from_centers(dict(zip(counts, centers, strict=True)), rtol)


def mode_correlations(x: ArrayLike, modes: ArrayLike) -> Array:
    """Pearson's r of x (..., n) with each of its modes (..., n_modes, n); 0 for a constant."""
    signal = check.as_signal(x)
    parts = check.as_signal(modes, name="modes")
    if parts.ndim < 2 or parts.shape[:-2] + parts.shape[-1:] != signal.shape:
        raise ValueError(
            f"modes must have shape (..., n_modes, n) for x of shape (..., n); got {parts.shape} "
            f"and {signal.shape}"
        )
    products = np.einsum("...n,...kn->...k", _direction(signal), _direction(parts))
    return np.clip(products, -1, 1).astype(np.result_type(signal, parts))


def _direction(x: Array) -> Array:
    unit = unit_rows(x)[0].astype(float, copy=False)
    length = np.sqrt(np.einsum("ij,ij->i", unit, unit))[:, None]
    unit /= np.where(length > 0, length, 1)
    return unit.reshape(x.shape)
