"""The way from samples to a diagnosis, which every bogie model shares."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from railfault import _validation as check
from railfault._parallel import blocks
from railfault._state import Stored
from railfault._typing import Array
from railfault.pipelines.bogie import quality
from railfault.pipelines.bogie.diagnosis import Diagnosis
from railfault.pipelines.bogie.features import BogieFeatures, Measurements
from railfault.pipelines.bogie.windows import make_windows
from railfault.signal.speed import per_sample

WINDOWS_AT_ONCE = 1024


class BogieModel(BaseEstimator, Stored):
    """Screens windows, measures the sound ones, and leaves their judgement to a subclass."""

    fs: float
    n_jobs: int | None

    features_: BogieFeatures
    standstill_rpm_: float

    def diagnose(self, X: ArrayLike, rpm: ArrayLike | None = None) -> Diagnosis:
        """Give each window a status, calling it healthy only on evidence.

        A healthy window is sound (not NaN, dead, stuck, clipped or at standstill), more likely
        normal than faulty, and like the normal training windows.
        """
        windows, speeds = self._fitted_features().validate(X, rpm, masked_as_nan=True)
        parts = [
            self._diagnose(windows[rows], None if speeds is None else speeds[rows])
            for rows in blocks(len(windows), WINDOWS_AT_ONCE)
        ]
        return Diagnosis.concatenate(parts)

    def diagnose_recording(self, x: ArrayLike, rpm: ArrayLike | None = None) -> Diagnosis:
        """Diagnose all of x, (n,) or (channels, n), with rpm as one number or one per sample.

        Windows run back to back; where samples remain, a last one overlaps to take them in.
        """
        window = self._fitted_features().window_
        signal = check.real_array(x, "x", masked_as_nan=True)
        speed = None if rpm is None else per_sample(rpm, signal.shape[-1])
        parts = []
        for start in (0, -window) if signal.shape[-1] % window else (0,):
            rest = speed[start:] if speed is not None and speed.ndim else speed
            windows = make_windows(signal[..., start:], window, rpm=rest)
            parts.append(self.diagnose(windows.X, windows.rpm))
        return Diagnosis.concatenate(parts)

    def _judge(self, measured: Measurements) -> Diagnosis:
        raise NotImplementedError

    def _fitted_features(self) -> BogieFeatures:
        check_is_fitted(self)
        if self.fs != self.features_.fs_:
            raise ValueError(
                f"fs is {self.fs}, but the model was fitted at {self.features_.fs_:g} Hz"
            )
        return self.features_

    def _diagnose(self, windows: Array, speeds: Array | None) -> Diagnosis:
        reasons = [
            quality.objections(
                check.as_float(windows[rows]),
                None if speeds is None else speeds[rows],
                self.standstill_rpm_,
            )
            for rows in self.features_.blocks_of(len(windows))
        ]
        result = Diagnosis.invalid(np.concatenate(reasons))
        valid = np.flatnonzero(result.reason == "")
        if len(valid):
            judged = self._judge(self.features_.measure(windows, speeds, self.n_jobs, valid))
            for name, values in vars(judged).items():
                getattr(result, name)[valid] = values
        return result
