"""Diagnosis of a live sensor."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from railfault import _validation as check
from railfault._typing import Array
from railfault.pipelines.bogie import BogieClassifier
from railfault.pipelines.diagnosis import Diagnosis
from railfault.pipelines.windows import cut

_PIECE_SAMPLES = 2**20


class BogieStream:
    """Cuts chunks of any size into windows, `hop` samples apart, and diagnoses each one.

    It keeps less than one window between calls. By default windows run back to back. Streams
    may share a model, but each belongs to one thread at a time.
    """

    def __init__(self, model: BogieClassifier, *, hop: int | None = None) -> None:
        check_is_fitted(model)
        self.model = model
        self.window, self.n_channels = model.features_.window_, model.features_.n_channels_
        self.hop = self.window if hop is None else check.integer(hop, "hop", 1, 2**62)
        self.n_windows = 0
        self._has_rpm: bool | None = True if model.features_.needs_rpm else None
        # The channels and then the rpm. A negative fill counts samples to skip before a window.
        self._buffer = np.empty((self.n_channels + 1, self.window))
        self._fill = 0

    def push(self, samples: ArrayLike, rpm: ArrayLike | None = None) -> Diagnosis:
        """Add samples (n,) or (channels, n), and return the windows that they complete.

        `rpm` is one number, or one for each sample. A chunk that is refused changes nothing.
        """
        if np.size(samples) == 0:
            return Diagnosis.concatenate([])
        chunk = np.atleast_2d(check.real_array(samples, "samples", masked_as_nan=True))
        if chunk.shape[:-1] != (self.n_channels,):
            raise ValueError(
                f"samples must have shape ({self.n_channels}, n); got {np.shape(samples)}"
            )
        if self._has_rpm not in (None, rpm is not None):
            raise ValueError(
                "give rpm with every chunk, or, if the model was trained without, with none"
            )
        speeds = check.real_array(0 if rpm is None else rpm, "rpm", masked_as_nan=True)
        if speeds.shape not in ((), chunk.shape[1:]):
            raise ValueError(
                f"rpm must be a number, or have shape {chunk.shape[1:]}; got {speeds.shape}"
            )
        speeds = np.broadcast_to(speeds, chunk.shape[1])

        kept, fill, found = self._buffer[:, : max(self._fill, 0)], self._fill, []
        if fill >= 0 and fill + chunk.shape[1] < self.window:
            self._buffer[:, fill : fill + chunk.shape[1]] = np.vstack([chunk, speeds])
            fill += chunk.shape[1]
        else:
            for start in range(0, chunk.shape[1], _PIECE_SAMPLES):
                piece = np.vstack(
                    [part[..., start : start + _PIECE_SAMPLES] for part in (chunk, speeds)]
                )
                kept, fill = np.hstack([kept, piece[:, max(-fill, 0) :]]), fill + piece.shape[1]
                if fill >= self.window:
                    found.append(self._diagnose(kept, rpm is not None))
                    kept, fill = (
                        kept[:, len(found[-1]) * self.hop :],
                        fill - len(found[-1]) * self.hop,
                    )
            self._buffer[:, : kept.shape[1]] = kept
        result = Diagnosis.concatenate(found)
        self._fill, self._has_rpm = fill, rpm is not None
        self.n_windows += len(result)
        return result

    def _diagnose(self, samples: Array, has_rpm: bool) -> Diagnosis:
        windows = cut(samples, self.window, self.hop)
        return self.model.diagnose(windows[:, :-1], windows[:, -1] if has_rpm else None)
