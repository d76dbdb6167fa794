"""Bindings of the C kernels."""

from importlib.util import find_spec

if find_spec("railfault._core.kernels") is None:
    raise ImportError(
        "this copy of railfault is its source, with no compiled kernels; run Python outside the "
        "clone, or install it with 'pip install --editable .'"
    )
