"""Transforms of long signals whose length has a large prime factor."""

import math
from functools import lru_cache

import numpy as np
import scipy.fft

from railfault._typing import Array

_LONG = 2**14
_SMALL_PRIMES = math.prod((2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47))


def quick_length(n: int) -> int:
    """`n` itself, unless padding would save much time."""
    rest = n
    while (factor := math.gcd(rest, _SMALL_PRIMES)) > 1:
        rest //= factor
    return n if n < _LONG or rest == 1 else scipy.fft.next_fast_len(n, real=True)


def amplitudes_of(rows: Array) -> Array:
    """``abs(rfft(rows)) / n``.

    At an awkward length it is Bluestein's convolution, as in SciPy, but only over the half of the
    spectrum that is wanted, and without the phases.
    """
    n = rows.shape[-1]
    if quick_length(n) == n:
        return np.abs(scipy.fft.rfft(rows, norm="forward"))
    chirp, response = _chirps(n, np.result_type(rows, np.complex64))
    padded = np.zeros((len(rows), len(response)), chirp.dtype)
    np.multiply(rows, chirp, out=padded[:, :n])
    spectrum = scipy.fft.fft(padded, overwrite_x=True)
    spectrum *= response
    return np.abs(scipy.fft.ifft(spectrum, overwrite_x=True)[:, : n // 2 + 1])


@lru_cache(maxsize=1)
def _chirps(n: int, dtype: np.dtype) -> tuple[Array, Array]:
    n_lines = n // 2 + 1
    chirp = np.exp(-1j * np.pi / n * (np.arange(n, dtype=np.int64) ** 2 % (2 * n)))
    kernel = np.zeros(scipy.fft.next_fast_len(n + n_lines, real=True), complex)
    kernel[:n_lines] = chirp[:n_lines].conj()
    kernel[1 - n :] = chirp[:0:-1].conj()
    return chirp.astype(dtype), (scipy.fft.fft(kernel) / n).astype(dtype)
