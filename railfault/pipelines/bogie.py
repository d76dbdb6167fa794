"""Bogie and bearing faults from windows of vibration."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from railfault import _validation as check
from railfault._parallel import blocks
from railfault._typing import Array
from railfault.elm import SparseWELMClassifier, WSaEELMClassifier
from railfault.pipelines._classifier import fresh_classifier
from railfault.pipelines._familiarity import PARTS, Region
from railfault.pipelines._faulty_input import untrustworthy
from railfault.pipelines._feature_groups import RPM_GROUPS
from railfault.pipelines.bogie_features import BogieFeatures, is_turning
from railfault.pipelines.diagnosis import FAULT, HEALTHY, UNFAMILIAR, Diagnosis
from railfault.pipelines.windows import make_windows

_WINDOWS_AT_ONCE = 1024
_STANDSTILL = 0.1  # of the slowest training speed
_SAME_SPEED = 0.05
# How many times the usual distance a familiar window may lie from the training windows. At a new
# speed, lines of fixed frequency, such as a drive's, land on orders that were quiet in training.
_MARGIN_AT_KNOWN_SPEED, _MARGIN, _ORDER_MARGIN = 1.5, 2.5, 5.0


class BogieClassifier(ClassifierMixin, BaseEstimator):
    """Names the fault in windows X (windows, n) or (windows, channels, n).

    Give `rpm` wherever you have it: one number, one for each window, or one for each sample. It
    may be a few percent off. Use `diagnose` in service; `predict` must pick a known class.

    Parameters
    ----------
    fs : float
        Sample rate in Hz.
    features : {"full", "paper"}
        See `BogieFeatures`.
    n_modes : int
    classifier : scikit-learn classifier, optional
        By default `SparseWELMClassifier`, or `WSaEELMClassifier` for "paper".
    normal_label
        The healthy class, which only `diagnose` needs.
    n_jobs, random_state
        As in scikit-learn.

    Attributes
    ----------
    classes_, classifier_
    features_ : the fitted `BogieFeatures`
    """

    __metadata_request__fit: ClassVar = {"rpm": True}
    __metadata_request__predict: ClassVar = {"rpm": True}
    __metadata_request__predict_proba: ClassVar = {"rpm": True}
    __metadata_request__score: ClassVar = {"rpm": True}

    def __init__(
        self,
        fs: float,
        *,
        features: str = "full",
        n_modes: int = 8,
        classifier: Any = None,
        normal_label: Any = "normal",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.fs = fs
        self.features = features
        self.n_modes = n_modes
        self.classifier = classifier
        self.normal_label = normal_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, rpm: ArrayLike | None = None) -> Self:
        return self._fit_table(*self._tabulate(X, y, rpm))

    def predict(self, X: ArrayLike, rpm: ArrayLike | None = None) -> Array:
        return np.concatenate([self.classifier_.predict(t) for t in self._tables(X, rpm)])

    def predict_proba(self, X: ArrayLike, rpm: ArrayLike | None = None) -> Array:
        return np.concatenate([self.classifier_.predict_proba(t) for t in self._tables(X, rpm)])

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        rpm: ArrayLike | None = None,
    ) -> float:
        """Plain accuracy. With rare faults, `railfault.metrics` says more."""
        return float(accuracy_score(y, self.predict(X, rpm), sample_weight=sample_weight))

    def diagnose(self, X: ArrayLike, rpm: ArrayLike | None = None) -> Diagnosis:
        """Give each window a status, calling it healthy only on evidence.

        A healthy window is sound (not NaN, dead, stuck, clipped or at standstill), more likely
        normal than faulty, and like the normal training windows.
        """
        features = self._fitted_features()
        if self.normal_label not in self.classes_.tolist():
            raise ValueError(
                f"normal_label={self.normal_label!r} is not among the classes "
                f"{self.classes_.tolist()}; set it to the healthy one"
            )
        normal = self.classes_.tolist().index(self.normal_label)
        if self.regions_[normal] is None:
            raise ValueError(f"diagnose needs at least {PARTS} normal windows in training")
        windows, speeds = features.validate(X, rpm, masked_as_nan=True)
        parts = [
            self._diagnose(windows[rows], None if speeds is None else speeds[rows], normal)
            for rows in blocks(len(windows), _WINDOWS_AT_ONCE)
        ]
        return Diagnosis.concatenate(parts)

    def diagnose_recording(self, x: ArrayLike, rpm: ArrayLike | None = None) -> Diagnosis:
        """Diagnose all of x, (n,) or (channels, n), with rpm as one number or one per sample.

        Windows run back to back; where samples remain, a last one overlaps to take them in.
        """
        window, signal = (
            self._fitted_features().window_,
            check.real_array(x, "x", masked_as_nan=True),
        )
        parts = []
        for start in (0, -window) if signal.shape[-1] % window else (0,):
            speed = np.asarray(rpm)[start:] if np.asarray(rpm).ndim else rpm
            windows = make_windows(signal[..., start:], window, rpm=speed)
            parts.append(self.diagnose(windows.X, windows.rpm))
        return Diagnosis.concatenate(parts)

    @property
    def bandwidth_(self) -> float:
        return self.features_.bandwidth_

    def _tabulate(
        self, X: ArrayLike, y: ArrayLike, rpm: ArrayLike | None
    ) -> tuple[BogieFeatures, Array, Array, Array | None]:
        """The part of `fit` that learns nothing, and so can serve every fold of a validation."""
        features = BogieFeatures(
            self.fs, features=self.features, n_modes=self.n_modes, n_jobs=self.n_jobs
        ).fit(X, rpm=rpm)
        windows, speeds = features.validate(X, rpm)
        labels = np.asarray(y)
        if labels.shape != (len(windows),):
            raise ValueError(
                f"y must have one label for each of {len(windows)} windows; got {labels.shape}"
            )
        mean_rpm = None if speeds is None else check.finite_array(speeds.mean(axis=1), "rpm")
        return (
            features,
            features.extract(windows, speeds, np.arange(len(windows))),
            labels,
            mean_rpm,
        )

    def _fit_table(
        self, features: BogieFeatures, table: Array, y: Array, rpm: Array | None
    ) -> Self:
        default = WSaEELMClassifier() if self.features == "paper" else SparseWELMClassifier()
        chosen = default if self.classifier is None else self.classifier
        classifier = fresh_classifier(chosen, random_state=self.random_state, n_jobs=self.n_jobs)
        self.classifier_ = classifier.fit(table, y)
        self.features_, self.classes_ = features, classifier.classes_
        # One region for each class, and last one for all of training.
        members = [y == name for name in self.classes_] + [np.ones(len(y), bool)]
        self.regions_ = [
            Region.around(table[rows], features.group_sizes_) if rows.sum() >= PARTS else None
            for rows in members
        ]
        self.speeds_ = [np.empty(0) if rpm is None else np.unique(rpm[rows]) for rows in members]
        return self

    def _fitted_features(self) -> BogieFeatures:
        check_is_fitted(self)
        if self.fs != self.features_.fs_:
            raise ValueError(
                f"fs is {self.fs}, but the model was fitted at {self.features_.fs_:g} Hz"
            )
        self.features_.n_jobs = self.n_jobs
        return self.features_

    def _tables(self, X: ArrayLike, rpm: ArrayLike | None) -> Iterator[Array]:
        features = self._fitted_features()
        windows, speeds = features.validate(X, rpm)
        for rows in blocks(len(windows), _WINDOWS_AT_ONCE):
            yield features.extract(windows, speeds, np.arange(rows.start, rows.stop))

    def _diagnose(self, windows: Array, speeds: Array | None, normal: int) -> Diagnosis:
        reasons = [
            self._objections(windows[rows], None if speeds is None else speeds[rows])
            for rows in self.features_.blocks_of(len(windows))
        ]
        result = Diagnosis.invalid(np.concatenate(reasons))
        valid = np.flatnonzero(result.reason == "")
        if not len(valid):
            return result
        table = self.features_.extract(windows, speeds, valid)
        probabilities = self._probabilities(table)
        seems_normal = probabilities[:, normal] > 0.5
        likeliest_fault = np.where(self.classes_ == self.normal_label, -1, probabilities).argmax(
            axis=1
        )
        best = np.where(seems_normal, normal, likeliest_fault)
        rpm = None if speeds is None else speeds.mean(axis=1)[valid]
        familiar = np.where(
            seems_normal, self._is_familiar(normal, table, rpm), self._is_familiar(-1, table, None)
        )
        result.status[valid] = np.where(
            familiar, np.where(seems_normal, HEALTHY, FAULT), UNFAMILIAR
        )
        result.label[valid] = self.classes_[best].tolist()
        result.probability[valid] = probabilities[np.arange(len(best)), best]
        result.fault_probability[valid] = 1 - probabilities[:, normal]
        return result

    def _probabilities(self, table: Array) -> Array:
        if hasattr(self.classifier_, "predict_proba"):
            return self.classifier_.predict_proba(table)
        return (self.classifier_.predict(table)[:, None] == self.classes_).astype(float)

    def _objections(self, windows: Array, speeds: Array | None) -> Array:
        reasons = np.full(len(windows), "", object)
        if speeds is not None:
            turning = is_turning(speeds)
            slowest = _STANDSTILL * self.speeds_[-1][0] if len(self.speeds_[-1]) else 0
            reasons[~turning] = "rpm is NaN, infinite or negative"
            reasons[(speeds == 0).all(axis=1)] = "standstill"
            reasons[np.flatnonzero(turning)[speeds[turning].mean(axis=1) < slowest]] = "standstill"
        by_channel = untrustworthy(check.as_float(windows))
        for row, channel in np.argwhere(by_channel != "")[::-1]:
            reasons[row] = f"channel {channel} is {by_channel[row, channel]}"
        return reasons

    def _is_familiar(self, index: int, table: Array, rpm: Array | None) -> Array:
        region, trained = self.regions_[index], self.speeds_[index]
        assert region is not None
        margins = np.where(np.isin(self.features_.groups_, RPM_GROUPS), _ORDER_MARGIN, _MARGIN)
        if rpm is not None:
            below, above = trained.searchsorted(np.outer([1 - _SAME_SPEED, 1 + _SAME_SPEED], rpm))
            margins = np.where((below < above)[:, None], _MARGIN_AT_KNOWN_SPEED, margins)
        return (region.distances(table, self.features_.group_sizes_) / margins).max(axis=1) <= 1
