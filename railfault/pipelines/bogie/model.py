"""The way from samples to a diagnosis, which every bogie model shares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from railfault import _validation as check
from railfault._parallel import blocks, count_workers, parallel_map
from railfault._state import Stored
from railfault._typing import Array
from railfault.pipelines.bogie import quality
from railfault.pipelines.bogie.channels import match_channels
from railfault.pipelines.bogie.diagnosis import Diagnosis
from railfault.pipelines.bogie.features import BogieFeatures, Measurements
from railfault.pipelines.bogie.windows import cover, samples_in_window, shorten
from railfault.signal.speed import Rpm, SpeedTrace

WINDOWS_AT_ONCE = 1024
STANDSTILL_SHARE = 0.1  # of the slowest training speed
_SAMPLES_AT_ONCE = 2**21


class BogieModel(BaseEstimator, Stored):
    """Screens windows, measures the sound ones, and leaves their judgement to a subclass."""

    fs: float
    n_jobs: int | None

    features_: BogieFeatures
    standstill_rpm_: float
    channel_names_: list[str] | None

    def diagnose(
        self, X: ArrayLike, rpm: ArrayLike | None = None, *, gain: ArrayLike | None = 1.0
    ) -> Diagnosis:
        """Give each window a status, calling it healthy only on evidence.

        A healthy window is sound (not NaN, dead, stuck, clipped or at standstill), shows no
        fault, and is like the normal training windows, in its level too.

        Parameters
        ----------
        X : (windows, n) or (windows, channels, n), timed as if they ran back to back
        rpm : one number, one for each window, or one for each sample
        gain : float, one for each channel, or None
            How many times larger the sensors read than in training. None leaves levels unjudged.
        """
        features = self._fitted_features()
        windows, speeds = features.validate(X, rpm, masked_as_nan=True)
        gain_db = _gain_in_db(gain, features.n_channels_)
        parts = [
            self._diagnose(windows[rows], None if speeds is None else speeds[rows], gain_db)
            for rows in blocks(len(windows), WINDOWS_AT_ONCE)
        ]
        start = np.arange(len(windows)) * features.window_ / self.fs
        end = start + features.window_ / self.fs
        return replace(Diagnosis.concatenate(parts), start=start, end=end)

    def diagnose_recording(
        self,
        x: ArrayLike,
        rpm: Rpm | None = None,
        *,
        fs: float | None = None,
        channel_names: Sequence[str] | None = None,
        gain: ArrayLike | None = 1.0,
    ) -> Diagnosis:
        """Diagnose all of a recording, reading a little at a time.

        Windows run back to back; where samples remain, a last one overlaps to take them in.

        Parameters
        ----------
        x : (n,) or (channels, n)
            A one-channel model is run over every channel, one after the other.
        rpm : one number, one for each sample, or a `SpeedLog`
        fs : float, optional
            The recording's rate, if it is above the model's.
        channel_names : optional
            Those of x, to be matched with `channel_names_`. The result counts channels as x does.
        gain
            As in `diagnose`, for the channels of x.
        """
        features = self._fitted_features()
        signal = np.atleast_2d(check.real_array(x, "x", masked_as_nan=True))
        if signal.ndim > 2:
            raise ValueError(f"x must have shape (n,) or (channels, n); got {signal.shape}")
        fs = self.fs if fs is None else check.positive(fs, "fs")
        features.require_speed(rpm)
        speed = None if rpm is None else SpeedTrace(rpm, signal.shape[1], fs)
        gain_db = _gain_in_db(gain, len(signal))
        if features.n_channels_ > 1:
            order = match_channels(
                channel_names, len(signal), self.channel_names_, features.n_channels_
            )
            found = self._diagnose_channels(signal, order, speed, fs, gain_db)
            blamed = found.channel >= 0
            found.channel[blamed] = order[found.channel[blamed]]
            return found
        parts = [
            self._diagnose_channels(signal, np.array([channel]), speed, fs, gain_db)
            for channel in range(len(signal))
        ]
        if len(parts) > 1:
            parts = [replace(part, channel=i, alone=True) for i, part in enumerate(parts)]
        return Diagnosis.concatenate(parts)

    def measure(self, X: ArrayLike, rpm: ArrayLike | None = None) -> Measurements:
        """The part of `fit` that learns nothing. `fit` takes the result in place of X."""
        features = self._new_features().fit(X, rpm=rpm)
        return features.measure(*features.validate(X, rpm), self.n_jobs)

    def _new_features(self) -> BogieFeatures:
        raise NotImplementedError

    def _judge(self, measured: Measurements) -> Diagnosis:
        raise NotImplementedError

    def _fitted_features(self) -> BogieFeatures:
        check_is_fitted(self)
        if self.fs != self.features_.fs_:
            raise ValueError(
                f"fs is {self.fs}, but the model was fitted at {self.features_.fs_:g} Hz"
            )
        return self.features_

    def _diagnose_channels(
        self, signal: Array, channels: Array, speed: SpeedTrace | None, fs: float, gain_db: Array
    ) -> Diagnosis:
        length = samples_in_window(self.features_.window_, self.fs, fs)
        starts = cover(signal.shape[1], length)
        parts = []
        for rows in blocks(len(starts), _SAMPLES_AT_ONCE // (length * len(channels))):
            spans = [slice(start, start + length) for start in starts[rows].tolist()]
            windows = np.stack([signal[channels, span] for span in spans])
            speeds = None if speed is None else np.stack([speed[span] for span in spans])
            parts.append(self._diagnose(windows, speeds, gain_db[channels], channels))
        return replace(Diagnosis.concatenate(parts), start=starts / fs, end=(starts + length) / fs)

    def _diagnose(
        self, windows: Array, speeds: Array | None, gain_db: Array, numbers: Array | None = None
    ) -> Diagnosis:
        """Windows at a higher rate are screened first, since resampling would hide clipping."""

        def screen(rows: slice) -> Diagnosis:
            samples = check.as_float(windows[rows])
            rpm = None if speeds is None else speeds[rows]
            return Diagnosis.invalid(
                *quality.objections(samples, rpm, self.standstill_rpm_, numbers)
            )

        workers = count_workers(self.n_jobs, "n_jobs")
        parts = self.features_.blocks_of(len(windows))
        result = Diagnosis.concatenate(parallel_map(screen, parts, workers))
        valid = np.flatnonzero(result.reason == "")
        if len(valid):
            windows, speeds = shorten(windows, speeds, self.features_.window_)
            measured = self.features_.measure(windows, speeds, workers, valid)
            result.overwrite(valid, self._judge(replace(measured, level=measured.level - gain_db)))
        return result


def _gain_in_db(gain: ArrayLike | None, n_channels: int) -> Array:
    if gain is None:
        return np.full(n_channels, np.nan)
    factors = np.abs(check.finite_array(gain, "gain").astype(float))
    if factors.shape not in ((), (1,), (n_channels,)) or not factors.all():
        raise ValueError(
            f"gain must be one factor, or one for each of {n_channels} channels, not 0"
        )
    return np.broadcast_to(20 * np.log10(factors), n_channels)
