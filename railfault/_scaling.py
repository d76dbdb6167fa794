"""Column means and spreads that hold from 1e-300 to 1e300."""

import numpy as np

from railfault._parallel import blocks
from railfault._typing import Array

_BLOCK_VALUES = 2**16
_FARTHEST = 1e100


def mean_and_spread(X: Array, weights: Array) -> tuple[Array, Array]:
    """Weighted mean and standard deviation; the spread of a constant column is infinite."""
    shares = weights / weights.sum()
    origin = X[weights.argmax()].astype(float)
    parts = blocks(len(X), _BLOCK_VALUES // X.shape[1])
    sizes, means, squares = np.empty((3, len(parts), X.shape[1]))
    for i, rows in enumerate(parts):
        # Columns as rows, since NumPy reduces slowly across short rows.
        offsets = np.subtract(X[rows].T, origin[:, None], order="C")
        sizes[i] = np.maximum(np.abs(offsets).max(axis=1), 1e-307)
        offsets *= 1 / sizes[i, :, None]
        means[i] = offsets @ shares[rows]
        squares[i] = (offsets * offsets) @ shares[rows]
    size = sizes.max(axis=0)
    mean = (means * (sizes / size)).sum(axis=0)
    variance = (squares * (sizes / size) ** 2).sum(axis=0) - mean**2
    spread = np.sqrt(variance.clip(0)) * size
    varies = spread > 4 * np.finfo(float).eps * np.abs(origin)
    return origin + mean * size, np.where(varies, spread, np.inf)


def standardize(X: Array, mean: Array, spread: Array, out: Array | None = None) -> Array:
    """(X - mean) / spread, transposed to (features, samples)."""
    with np.errstate(over="ignore"):
        scaled = np.subtract(X.T, mean[:, None], out=out, order="C", dtype=float)
        scaled /= spread[:, None]
    return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)
