"""Labels that say which curves are at fault: the paper's F1 to F8, and the names of others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from railfault import _validation as check
from railfault._typing import Array
from railfault.pipelines.catenary.quantities import MEASURED

CURVES = ("height", "force", "gradient")
# The paper's Table 5.
STATES = {
    "F1": set[str](),
    "F2": {"height"},
    "F3": {"force"},
    "F4": {"gradient"},
    "F5": {"force", "gradient"},
    "F6": {"height", "gradient"},
    "F7": {"height", "force"},
    "F8": {"height", "force", "gradient"},
}


def every_state(curves: Sequence[str]) -> Array:
    """Indexed by the sum of the faulty curves' bits, such as "F2" or "F2+stagger"."""
    labels = []
    for code in range(2 ** len(curves)):
        faulty = [name for bit, name in enumerate(curves) if code >> bit & 1]
        state = next(key for key, names in STATES.items() if names == set(faulty) & set(CURVES))
        others = [name for name in faulty if name not in CURVES]
        labels.append("+".join(others if others and state == "F1" else [state, *others]))
    return np.array(labels)


def states_of(faulty: Array, curves: Sequence[str] = CURVES) -> Array:
    return every_state(curves)[faulty @ 2 ** np.arange(len(curves))]


def faults_of(states: ArrayLike, curves: Sequence[str] = CURVES) -> Array:
    """(points, curves): which of these curves each label has at fault."""
    labels = np.asarray(states).astype(str)
    flat = labels.ravel()
    # Labels come in long runs, so that few need sorting.
    starts = np.flatnonzero(np.append(True, flat[1:] != flat[:-1])[: len(flat)])
    distinct, codes = np.unique(flat[starts], return_inverse=True)
    table = np.zeros((len(distinct), len(curves)), bool)
    for row, label in zip(table, distinct.tolist(), strict=True):
        faulty = _faulty_in(label)
        if faulty is None:
            raise ValueError(
                "y must hold states 'F1' to 'F8', or the faulty curves' names, as in "
                f"'height+stagger'; got '{label}' at index {check.first_index(labels == label)}"
            )
        row[:] = [name in faulty for name in curves]
    by_point = np.repeat(table[codes], np.diff(starts, append=len(flat)), axis=0)
    return by_point.reshape(*labels.shape, len(curves))


def _faulty_in(label: str) -> set[str] | None:
    faulty: set[str] = set()
    for word in map(str.strip, label.split("+")):
        if word.upper() not in STATES and word.lower() not in MEASURED:
            return None
        faulty |= STATES.get(word.upper(), {word.lower()})
    return faulty
