"""What this installation runs on."""

from typing import Any

from railfault import __version__
from railfault._core import kernels


def build_info() -> dict[str, Any]:
    """Return the version, the SIMD target in use, and the targets this machine supports.

    Set ``RAILFAULT_SIMD`` to ``baseline``, ``avx2`` or ``avx512`` before import to cap it.
    """
    return {
        "version": __version__,
        "simd": kernels.TARGET,
        "simd_supported": kernels.SUPPORTED_TARGETS,
    }
