"""Names bogie and bearing faults, having learned them from labelled windows."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from railfault import _validation as check
from railfault._parallel import blocks
from railfault._state import require
from railfault._typing import Array
from railfault.elm import SparseWELMClassifier, WSaEELMClassifier
from railfault.pipelines._classifier import fresh_classifier
from railfault.pipelines.bogie.baseline import MIN_WINDOWS, Baseline, Margins
from railfault.pipelines.bogie.diagnosis import FAULT, HEALTHY, UNFAMILIAR, Diagnosis
from railfault.pipelines.bogie.features import BogieFeatures, Measurements
from railfault.pipelines.bogie.model import WINDOWS_AT_ONCE, BogieModel

_STANDSTILL = 0.1  # of the slowest training speed


class BogieClassifier(ClassifierMixin, BogieModel):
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

    classes_: Array
    classifier_: Any
    class_baselines_: list[Baseline | None]
    training_baseline_: Baseline | None
    margins_: Margins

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

    def measure(self, X: ArrayLike, rpm: ArrayLike | None = None) -> Measurements:
        """The part of `fit` that learns nothing. `fit` and `predict` take it in place of X."""
        features = BogieFeatures(
            self.fs, features=self.features, n_modes=self.n_modes, n_jobs=self.n_jobs
        ).fit(X, rpm=rpm)
        return features.measure(*features.validate(X, rpm), self.n_jobs)

    def fit(self, X: ArrayLike | Measurements, y: ArrayLike, rpm: ArrayLike | None = None) -> Self:
        measured = X if isinstance(X, Measurements) else self.measure(X, rpm)
        labels = np.asarray(y)
        if labels.shape != (len(measured),):
            raise ValueError(
                f"y must have one label for each of {len(measured)} windows; got {labels.shape}"
            )
        slowest = 0 if measured.rpm is None else check.finite_array(measured.rpm, "rpm").min()
        default = WSaEELMClassifier() if self.features == "paper" else SparseWELMClassifier()
        chosen = default if self.classifier is None else self.classifier
        classifier = fresh_classifier(chosen, random_state=self.random_state, n_jobs=self.n_jobs)
        self.classifier_ = classifier.fit(measured.table, labels)
        self.classes_ = classifier.classes_
        self.features_ = measured.features
        self.class_baselines_ = [_baseline(measured[labels == name]) for name in self.classes_]
        self.training_baseline_ = _baseline(measured)
        self.margins_ = Margins.for_groups(measured.features.groups_)
        self.standstill_rpm_ = _STANDSTILL * float(slowest)
        return self

    def predict(self, X: ArrayLike | Measurements, rpm: ArrayLike | None = None) -> Array:
        return np.concatenate([self.classifier_.predict(t) for t in self._tables(X, rpm)])

    def predict_proba(self, X: ArrayLike | Measurements, rpm: ArrayLike | None = None) -> Array:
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

    @property
    def bandwidth_(self) -> float:
        return self.features_.bandwidth_

    def _tables(self, X: ArrayLike | Measurements, rpm: ArrayLike | None) -> Iterator[Array]:
        features = self._fitted_features()
        if isinstance(X, Measurements):
            yield X.table
            return
        windows, speeds = features.validate(X, rpm)
        for rows in blocks(len(windows), WINDOWS_AT_ONCE):
            numbers = np.arange(rows.start, rows.stop)
            yield features.measure(windows, speeds, self.n_jobs, numbers).table

    def _judge(self, measured: Measurements) -> Diagnosis:
        if self.normal_label not in self.classes_.tolist():
            raise ValueError(
                f"normal_label={self.normal_label!r} is not among the classes "
                f"{self.classes_.tolist()}; set it to the healthy one"
            )
        normal = self.classes_.tolist().index(self.normal_label)
        baseline = self.class_baselines_[normal]
        if baseline is None or self.training_baseline_ is None:
            raise ValueError(f"diagnose needs at least {MIN_WINDOWS} normal windows in training")
        probabilities = self._probabilities(measured.table)
        seems_normal = probabilities[:, normal] > 0.5
        faults = np.delete(np.arange(len(self.classes_)), normal)
        best = np.where(seems_normal, normal, faults[probabilities[:, faults].argmax(axis=1)])
        familiar = np.where(
            seems_normal,
            baseline.is_familiar(measured, self.margins_, measured.rpm),
            self.training_baseline_.is_familiar(measured, self.margins_, None),
        )
        return Diagnosis(
            np.where(familiar, np.where(seems_normal, HEALTHY, FAULT), UNFAMILIAR),
            self.classes_[best].astype(object),
            probabilities[np.arange(len(best)), best],
            1 - probabilities[:, normal],
            np.full(len(best), "", object),
        )

    def _probabilities(self, table: Array) -> Array:
        if hasattr(self.classifier_, "predict_proba"):
            return self.classifier_.predict_proba(table)
        return (self.classifier_.predict(table)[:, None] == self.classes_).astype(float)

    def _check_state(self) -> None:
        shape = len(self.features_.source_names), sum(self.features_.group_sizes)
        baselines = filter(None, [*self.class_baselines_, self.training_baseline_])
        require(
            self.classifier_.n_features_in_ == shape[0] * shape[1]
            and all(baseline.center.shape == shape for baseline in baselines)
            and self.margins_.elsewhere.shape == (len(self.features_.groups_),),
            "its parts do not fit its features",
        )
        require(
            np.array_equal(self.classes_, self.classifier_.classes_)
            and len(self.class_baselines_) == len(self.classes_),
            "its parts do not fit its classes",
        )


def _baseline(measured: Measurements) -> Baseline | None:
    return Baseline.around(measured) if len(measured) >= MIN_WINDOWS else None
