"""Population-based minimisers within box bounds.

They share these arguments:

func
    Takes a point (dimensions,) and returns a number. NaN ranks worst.
bounds
    One finite (low, high) pair for each dimension, or a `scipy.optimize.Bounds`.
population_size, max_iter
    Points in a generation, and generations after the first.
vectorized
    If true, `func` takes one point per row and returns one value for each.
max_evals
    Stop after evaluating this many points.
callback
    Gets the result so far after each generation. Returning true stops the search.
rng, workers
    A seed or generator; threads that call `func`. The result does not depend on `workers`.

Each returns a `scipy.optimize.OptimizeResult` with ``x`` and ``fun`` (the best point ever seen),
``nit``, ``nfev`` (points evaluated) and ``history`` (the best value after each generation).
"""

from railfault.optimize._evolution import differential_evolution, self_adaptive_de
from railfault.optimize._firefly import firefly
from railfault.optimize._genetic import genetic

__all__ = ["differential_evolution", "firefly", "genetic", "self_adaptive_de"]
