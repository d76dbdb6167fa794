"""What this installation runs on."""

from typing import Any

from railfault import __version__
from railfault._core import kernels


def build_info() -> dict[str, Any]:
    """Say what this installation runs on.

    Set ``RAILFAULT_SIMD`` to ``baseline``, ``avx2`` or ``avx512`` before import to cap it.

    Returns
    -------
    dict
        The "version", the "simd" target in use, and the "simd_supported" on this machine.

    Examples
    --------
    >>> import railfault as rf
    >>> rf.build_info()["simd_supported"][0]
    'baseline'
    """
    return {
        "version": __version__,
        "simd": kernels.TARGET,
        "simd_supported": kernels.SUPPORTED_TARGETS,
    }
