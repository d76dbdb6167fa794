"""From windows of vibration to a table of features."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from railfault import _validation as check
from railfault._parallel import blocks, count_workers, parallel_map
from railfault._typing import Array
from railfault.pipelines._faulty_input import unusable
from railfault.pipelines._feature_groups import GROUPS, MIN_WINDOW, RPM_GROUPS, WindowBatch
from railfault.signal.spectral_kurtosis import MIN_BINS

MAX_WINDOW = 2**24
MAX_CHANNELS = 256
_FEATURE_SETS = {"paper": ["ske"], "full": ["statistics", "bands", "modes", "envelopes"]}
_PAPER_BANDWIDTH = 10.0
_BLOCK_SAMPLES = 2**17


class BogieFeatures(TransformerMixin, BaseEstimator):
    """Features of windows X (windows, n) or (windows, channels, n), whatever the sensors' gain.

    Parameters
    ----------
    fs : float
        Sample rate in Hz.
    features : {"full", "paper"}
        "paper" is the spectral kurtosis entropy of each VMD mode. "full" describes the waveform,
        spectrum, modes and envelopes, and shaft orders too if `fit` is given `rpm`.
    n_modes : int
    n_jobs : int, optional

    Attributes
    ----------
    window_, n_channels_ : the shape that it accepts
    groups_ : names of its feature groups, and `group_sizes_` their columns
    bandwidth_ : the paper's narrow band: 10 Hz, or 8 bins if that is more
    """

    __metadata_request__fit: ClassVar = {"rpm": True}
    __metadata_request__transform: ClassVar = {"rpm": True}

    def __init__(
        self, fs: float, *, features: str = "full", n_modes: int = 8, n_jobs: int | None = None
    ) -> None:
        self.fs = fs
        self.features = features
        self.n_modes = n_modes
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None, rpm: ArrayLike | None = None) -> Self:
        """Fix the shape and the groups. Nothing is learned from the values."""
        fs = check.positive(self.fs, "fs")
        groups = _FEATURE_SETS[check.one_of(self.features, "features", _FEATURE_SETS)]
        n_modes = check.integer(self.n_modes, "n_modes", 1, 100)
        _, n_channels, window = _as_windows(X).shape
        if window < MIN_WINDOW:
            raise ValueError(
                f"X is too short: windows of {window} samples; use {MIN_WINDOW} or more"
            )
        self.window_ = check.integer(window, "the window length", MIN_WINDOW, MAX_WINDOW)
        self.n_channels_ = check.integer(n_channels, "the number of channels", 1, MAX_CHANNELS)
        self.fs_, self.n_modes_ = fs, n_modes
        self.bandwidth_ = max(_PAPER_BANDWIDTH, MIN_BINS * fs / window)
        self.groups_ = groups + RPM_GROUPS * (rpm is not None and self.features == "full")
        self.pools_channels_ = n_channels > 1 and self.features == "full"
        probe = np.sin(np.arange(window, dtype=np.float32) ** 2)[None]
        sample = WindowBatch(probe, fs, np.ones((1, 1)), n_modes, self.bandwidth_)
        copies = n_channels + 2 * self.pools_channels_
        self.group_sizes_ = [GROUPS[name](sample).shape[1] * copies for name in self.groups_]
        return self

    def transform(self, X: ArrayLike, rpm: ArrayLike | None = None) -> Array:
        """`rpm` is one number, one for each window, or (windows, n) for each sample."""
        windows, speeds = self.validate(X, rpm)
        return self.extract(windows, speeds, np.arange(len(windows)))

    def fit_transform(self, X: ArrayLike, y: Any = None, rpm: ArrayLike | None = None) -> Array:
        return self.fit(X, y, rpm).transform(X, rpm)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        sources = [f"channel{i}" for i in range(self.n_channels_)] + [
            "max",
            "min",
        ] * self.pools_channels_
        names = [
            f"{group}_{source}_{i}"
            for group, size in zip(self.groups_, self.group_sizes_, strict=True)
            for source in sources
            for i in range(size // len(sources))
        ]
        return np.array(names, object)

    @property
    def needs_rpm(self) -> bool:
        return any(name in RPM_GROUPS for name in self.groups_)

    def validate(
        self, X: ArrayLike, rpm: ArrayLike | None, *, masked_as_nan: bool = False
    ) -> tuple[Array, Array | None]:
        """Views of X as (windows, channels, n) and of rpm as (windows, 1 or n), values unread."""
        check_is_fitted(self)
        windows = _as_windows(X, masked_as_nan)
        if windows.shape[1:] != (self.n_channels_, self.window_):
            raise ValueError(
                f"X has windows of {windows.shape[1]} channel(s) by {windows.shape[2]} samples, "
                f"but the model was fitted on {self.n_channels_} by {self.window_}; cut them alike"
            )
        if rpm is None:
            if self.needs_rpm:
                raise ValueError("the model was trained with rpm, so it needs rpm here too")
            return windows, None
        speeds = check.real_array(rpm, "rpm", masked_as_nan=masked_as_nan)
        count = len(windows)
        if speeds.shape not in ((), (count,), (count, 1), (count, self.window_)):
            raise ValueError(
                f"rpm must be a number, or have shape ({count},) or ({count}, {self.window_}); "
                f"got {speeds.shape}"
            )
        return windows, speeds if speeds.ndim == 2 else np.broadcast_to(speeds, count)[:, None]

    def extract(self, windows: Array, speeds: Array | None, indices: Array) -> Array:
        """Features of the validated windows at `indices`, reading a few at a time."""
        table = np.empty((len(indices), sum(self.group_sizes_)))

        def fill(block: slice) -> None:
            chosen = indices[block]
            used = speeds[chosen] if speeds is not None and self.needs_rpm else None
            table[block] = self._features_of(check.as_float(windows[chosen]), used, chosen)

        parallel_map(fill, self.blocks_of(len(indices)), count_workers(self.n_jobs, "n_jobs"))
        return table

    def blocks_of(self, count: int) -> list[slice]:
        return blocks(count, _BLOCK_SAMPLES // (self.window_ * self.n_channels_))

    def _features_of(self, windows: Array, speeds: Array | None, numbers: Array) -> Array:
        reasons = unusable(windows)
        for row, channel in np.argwhere(reasons != ""):
            raise ValueError(
                f"X: window {numbers[row]}, channel {channel} is {reasons[row, channel]}; leave it "
                "out, or use BogieClassifier.diagnose, which reports such windows"
            )
        if speeds is not None:
            for row in np.flatnonzero(~is_turning(speeds)):
                raise ValueError(f"rpm of window {numbers[row]} must be finite and positive")
            speeds = speeds.astype(float).repeat(self.n_channels_, axis=0)
        rows = WindowBatch(windows, self.fs_, speeds, self.n_modes_, self.bandwidth_)
        groups = [GROUPS[name](rows).reshape(*windows.shape[:2], -1) for name in self.groups_]
        if self.pools_channels_:
            # So that a fault learned at one sensor is known at the others.
            extremes = [np.stack([g.max(axis=1), g.min(axis=1)], axis=1) for g in groups]
            groups = [np.hstack(pair) for pair in zip(groups, extremes, strict=True)]
        return np.hstack([group.reshape(len(windows), -1) for group in groups])


def is_turning(speeds: Array) -> Array:
    return np.isfinite(speeds).all(axis=1) & (speeds.min(axis=1) >= 0) & (speeds.max(axis=1) > 0)


def _as_windows(X: ArrayLike, masked_as_nan: bool = False) -> Array:
    windows = check.real_array(X, "X", masked_as_nan=masked_as_nan)
    if windows.ndim not in (2, 3):
        raise ValueError(
            f"X must have shape (windows, n) or (windows, channels, n); got {windows.shape}. "
            "railfault.make_windows cuts recordings into windows"
        )
    return windows[:, None] if windows.ndim == 2 else windows
