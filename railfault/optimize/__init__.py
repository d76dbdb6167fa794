"""Population-based minimisers within box bounds. They share their arguments and their result."""

from railfault.optimize._evolution import differential_evolution, self_adaptive_de
from railfault.optimize._firefly import firefly
from railfault.optimize._genetic import genetic

__all__ = ["differential_evolution", "firefly", "genetic", "self_adaptive_de"]
