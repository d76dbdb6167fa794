"""The catenary paper's states F1 to F8, which say which of its three curves are at fault."""

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._typing import Array

CURVES = ("height", "force", "gradient")
_BITS = np.array([1, 2, 4])
# The paper's Table 5, indexed by the sum of the faulty curves' bits.
STATES = np.array(["F1", "F2", "F3", "F7", "F4", "F6", "F5", "F8"])


def states_of(faulty: Array) -> Array:
    return STATES[faulty @ _BITS]


def faults_of(states: ArrayLike) -> Array:
    """(points, 3): which curves each state has at fault."""
    names = np.asarray(states).astype(str)
    order = STATES.argsort()
    codes = order[STATES[order].searchsorted(names).clip(max=len(STATES) - 1)]
    unknown = STATES[codes] != names
    if unknown.any():
        index = check.first_index(unknown)
        raise ValueError(f"y must hold states 'F1' to 'F8'; got '{names[index]}' at index {index}")
    return (codes[..., None] & _BITS) > 0
