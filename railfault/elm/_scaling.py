"""Column means and spreads that hold from 1e-300 to 1e300."""

import numpy as np

from railfault._core import kernels
from railfault._typing import Array


def mean_and_spread(X: Array, weights: Array) -> tuple[Array, Array]:
    """Weighted mean and standard deviation; the spread of a constant column is infinite."""
    return kernels.column_moments(_floats(X), weights)


def standardize(X: Array, mean: Array, spread: Array, out: Array | None = None) -> Array:
    """(X - mean) / spread, transposed to (features, samples)."""
    scaled = np.empty(X.shape[::-1]) if out is None else out
    kernels.standardize(_floats(X), mean, spread, scaled)
    return scaled


def _floats(X: Array) -> Array:
    return X if X.dtype in (np.float64, np.float32) and X.flags.aligned else X.astype(float)
