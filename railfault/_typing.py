"""Type names shared by the package."""

import os
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Band: TypeAlias = tuple[float, float]
PathLike: TypeAlias = str | os.PathLike[str]
Seed: TypeAlias = "int | np.random.Generator | None"
