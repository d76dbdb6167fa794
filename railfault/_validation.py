"""Argument checks whose errors name the argument, the cause and the mend."""

import math
import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from railfault._typing import Array

MAX_VALUES = 2**32


def real_array(values: ArrayLike, name: str, *, masked_as_nan: bool = False) -> Array:
    """View `values` as an array of real numbers, without copying one that already is."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if array.dtype.kind == "c":
        raise ValueError(f"{name} is complex; pass a real signal, such as its real part")
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.size == 0:
        raise ValueError(f"{name} is empty (shape {array.shape})")
    if not masked_as_nan:
        unmasked(values, name)
    elif (mask := _mask_of(values)).any():
        return np.where(mask, np.nan, array)
    return array


def _mask_of(values: Any) -> Array:
    """Also of masked arrays within lists, whose masks `np.asarray` drops."""
    # numpy.ma is slow to load, and nothing can be masked until it has been.
    if "numpy.ma" not in sys.modules or not _holds_masked_array(values):
        return np.asarray(False)
    if isinstance(values, np.ndarray):
        return np.ma.getmaskarray(values)
    return np.array([np.broadcast_to(_mask_of(item), np.shape(item)) for item in values])


def _holds_masked_array(values: Any) -> bool:
    if not isinstance(values, (list, tuple)):
        return isinstance(values, np.ma.MaskedArray)
    containers = (list, tuple, np.ma.MaskedArray)
    has_containers = any(issubclass(kind, containers) for kind in set(map(type, values)))
    return has_containers and any(map(_holds_masked_array, values))


def unmasked(values: Any, name: str) -> None:
    if type(values) is np.ndarray:
        return
    mask = _mask_of(values)
    if mask.any():
        raise ValueError(f"{name} is masked at index {first_index(mask)}; fill or cut out the gap")


def labels(y: Any, name: str = "y") -> Array:
    """An array of labels, none of them missing."""
    unmasked(y, name)
    if isinstance(y, np.ndarray) and y.dtype.kind in "iubU":
        return np.asarray(y)
    # As objects, since NumPy would turn a NaN among texts into the text "nan".
    given = y if isinstance(y, np.ndarray) else np.asarray(y, object)
    if given.dtype.kind == "O":
        missing = np.array([_is_missing(label) for label in given.flat], bool)
    else:
        missing = given != given
    if missing.any():
        raise ValueError(f"{name} has no label (NaN or None) at index {first_index(missing)}")
    return np.asarray(y)


def _is_missing(label: Any) -> bool:
    """pandas' NA is the value whose comparison with itself is not a truth value."""
    same = label == label
    return label is None or not isinstance(same, (bool, np.bool_)) or not same


def first_index(where: Array) -> int | tuple[int, ...]:
    index = tuple(int(i) for i in np.unravel_index(where.argmax(), where.shape))
    return index[0] if len(index) == 1 else index


def all_finite(array: Array) -> bool:
    """In one pass as a rule, and with no temporary as large as the array."""
    if array.dtype.kind != "f":
        return True
    # einsum, unlike sum, overflows without a warning; the extremes then decide.
    total = np.einsum(array, range(array.ndim), ())
    return math.isfinite(total) or (math.isfinite(array.min()) and math.isfinite(array.max()))


def finite_array(values: ArrayLike, name: str) -> Array:
    array = real_array(values, name)
    within_size_limit(array.size, name, "pass it in parts")
    if not all_finite(array):
        index = first_index(~np.isfinite(array))
        kind = "NaN" if np.isnan(array[index]) else "infinity"
        raise ValueError(f"{name} has {kind} at index {index}; fill or cut out the bad samples")
    return array


def as_float(array: Array) -> Array:
    """Contiguous, aligned, native floats: float32 stays so and all else becomes float64."""
    single = array.dtype.kind == "f" and array.dtype.itemsize == 4
    floats = np.ascontiguousarray(array, np.float32 if single else np.float64)
    return floats if floats.flags.aligned else floats.copy()


def as_signal(x: ArrayLike, *, axis: int = -1, min_length: int = 2, name: str = "x") -> Array:
    """Finite floats with time on the last axis."""
    array = finite_array(x, name)
    if array.ndim == 0:
        raise ValueError(f"{name} is a single number; pass an array of samples")
    if axis != -1:
        array = np.moveaxis(array, axis, -1)
    if array.shape[-1] < min_length:
        raise ValueError(
            f"{name} is too short: {array.shape[-1]} samples along its time axis (shape "
            f"{np.shape(x)}), and at least {min_length} are needed"
        )
    return as_float(array)


def one_signal(x: ArrayLike, *, min_length: int = 2, name: str = "x") -> Array:
    if np.ndim(x) > 1:
        raise ValueError(f"{name} must be one signal of shape (n,); got shape {np.shape(x)}")
    return as_signal(x, min_length=min_length, name=name)


def one_long_signal(x: ArrayLike, *, min_length: int = 2) -> Array:
    """Like `one_signal`, but in its own type, for code that converts a part at a time."""
    array = finite_array(x, "x")
    one_signal(array[:min_length] if array.ndim == 1 else array, min_length=min_length)
    return array


def integer(value: Any, name: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)):
        raise TypeError(f"{name} must be an integer; got {value!r}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}; got {value}")
    return int(value)


def number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number within [low, high]."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, (float, int, Real)):
        raise TypeError(f"{name} must be a number; got {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite; got {value}")
    if not low <= float(value) <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {allowed}; got {value}")
    return float(value)


def positive(value: Any, name: str) -> float:
    checked = number(value, name)
    if checked <= 0:
        raise ValueError(f"{name} must be positive; got {value}")
    return checked


def one_of(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def within_size_limit(count: float, what: str, mend: str, limit: int = MAX_VALUES) -> None:
    if count > limit:
        raise ValueError(
            f"{what} would hold {count:.3g} values, over the limit of {limit:,}; {mend}"
        )
