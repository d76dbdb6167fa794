"""Catenary health, learned from a labelled run."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from railfault import _validation as check
from railfault._runs import runs
from railfault._state import Stored, atomic, require
from railfault._typing import Array
from railfault.elm import FAELMClassifier
from railfault.pipelines._classifier import fresh_classifier
from railfault.pipelines.catenary.defects import MERGE_GAP, Defect, DefectList
from railfault.pipelines.catenary.detectors import LimitCheck, PointClassifier
from railfault.pipelines.catenary.quantities import QUANTITIES
from railfault.pipelines.catenary.states import CURVES, STATES, faults_of, states_of
from railfault.pipelines.catenary.track import Track
from railfault.pipelines.catenary.views import MIN_POINTS_TO_DECOMPOSE, ModeView, ScaleViews, Views

_SPACING_TOLERANCE = 0.05


class CatenaryClassifier(ClassifierMixin, BaseEstimator, Stored):
    """Learns the states "F1" to "F8" of points X (points, 3) in track order.

    The columns are height in mm, contact force in N and gradient in ‰.

    Parameters
    ----------
    spacing : float
        Metres between points.
    features : {"full", "paper", "raw"}
        "full" views each curve raw, denoised and as its lowest VMD mode, and by default learns a
        low and a high limit for each. Whatever the classifier, it calls a value far outside all
        healthy training a fault. "paper" gives each curve's best-correlated mode to FA-ELM; it
        smooths short defects away. "raw" gives FA-ELM the curves themselves.
    classifier : scikit-learn classifier, optional
    random_state

    Attributes
    ----------
    classes_, classifier_
    limits_ : (3, 2) learned low and high limits, for "full" without a classifier
    n_modes_, mode_indices_ : each curve's mode count and chosen mode, for "paper"
    """

    spacing_: float
    center_: Array
    classes_: Array
    n_features_in_: int
    views_: Views
    detector_: LimitCheck | PointClassifier
    guard_: LimitCheck | None

    def __init__(
        self,
        *,
        spacing: float = 0.25,
        features: str = "full",
        classifier: Any = None,
        random_state: Any = None,
    ) -> None:
        self.spacing = spacing
        self.features = features
        self.classifier = classifier
        self.random_state = random_state

    @atomic
    def fit(self, X: ArrayLike, y: ArrayLike, position: ArrayLike | None = None) -> Self:
        """With `position` in m, the run may have jumps, and NaN where it was not measured."""
        spacing = check.positive(self.spacing, "spacing")
        kind = check.one_of(self.features, "features", ("full", "paper", "raw"))
        points, jumps = _measured(X, None if position is None else Track(position), spacing)
        faults = faults_of(y)
        if faults.shape != points.shape:
            raise ValueError(f"y must have one state for each of {len(points)} points")
        whole = np.isnan(points).sum(axis=1) == 0
        longest = _longest_unbroken(points, whole, jumps)
        faults = faults[whole]
        center = _healthy_center(points[whole], faults)

        views: Views
        detector: LimitCheck | PointClassifier
        guard = None
        if kind == "full":
            views = ScaleViews.every_scale(points)
            table = views.table(points, jumps)[whole]
            guard = LimitCheck.around_healthy(table, faults, views.noise)
            if self.classifier is None:
                detector = LimitCheck.learned(table, faults, center, views.noise)
            else:
                # Like the classifier's own findings, every point beyond the guard is listed.
                guard = replace(guard, noise=np.zeros(len(CURVES)))
                detector = self._train_classifier(table, faults)
        else:
            views = ModeView.best_correlated(longest) if kind == "paper" else ScaleViews.raw()
            detector = self._train_classifier(views.table(points, jumps)[whole], faults)

        self.spacing_ = spacing
        self.center_ = center
        self.classes_ = np.sort(STATES)
        self.n_features_in_ = len(CURVES)
        self.views_ = views
        self.detector_ = detector
        self.guard_ = guard
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The state of each point of one unbroken run. `defects` also takes gaps and jumps."""
        check_is_fitted(self)
        return states_of(self._evidence(*_measured(X, None, self.spacing_)) > 0)

    def defects(
        self, X: ArrayLike, position: ArrayLike, *, merge_gap: float = MERGE_GAP
    ) -> list[Defect]:
        """List the defects by `position` in m, with NaN stretches and jumps as not measured."""
        check_is_fitted(self)
        track = Track(position)
        found = DefectList(track, merge_gap)
        points, jumps = _measured(X, track, self.spacing_)
        if self.detector_.needs_every_curve:
            points[np.isnan(points).any(axis=1)] = np.nan
        by_curve = zip(CURVES, points.T, self.center_, self._evidence(points, jumps).T, strict=True)
        for name, values, center, evidence in by_curve:
            faulty = evidence > 0
            is_low = values < center
            found.add_curve(
                name, values, low=faulty & is_low, high=faulty & ~is_low, evidence=evidence
            )
        return found.by_position()

    @property
    def classifier_(self) -> Any:
        return getattr(self.detector_, "classifier", None)

    @property
    def limits_(self) -> Array:
        return _attribute(self.detector_, "limits")

    @property
    def n_modes_(self) -> list[int]:
        return _attribute(self.views_, "n_modes")

    @property
    def mode_indices_(self) -> list[int]:
        return _attribute(self.views_, "indices")

    def _train_classifier(self, table: Array, faults: Array) -> PointClassifier:
        chosen = FAELMClassifier() if self.classifier is None else self.classifier
        classifier = fresh_classifier(chosen, random_state=self.random_state)
        return PointClassifier.trained(classifier, table, faults)

    def _evidence(self, points: Array, jumps: Array | None) -> Array:
        detectors = [part for part in (self.detector_, self.guard_) if part is not None]
        wanted = [
            {view for detector in detectors for view in detector.views_read(curve)}
            for curve in range(len(CURVES))
        ]
        table = self.views_.table(points, jumps, wanted)
        return np.maximum.reduce([detector.evidence(table) for detector in detectors])

    def _check_state(self) -> None:
        require(self.spacing_ > 0, "its spacing is not positive")
        require(self.center_.shape == (len(CURVES),), "its centres do not fit its curves")
        self._evidence(self.center_[None], None)


def _attribute(part: Any, name: str) -> Any:
    if not hasattr(part, name):
        raise AttributeError(f"this kind of CatenaryClassifier has no {name}")
    return getattr(part, name)


def _measured(X: ArrayLike, track: Track | None, spacing: float) -> tuple[Array, Array | None]:
    """A copy of the points, and where the run jumps. Only a run with positions may have gaps."""
    points = check.real_array(X, "X", masked_as_nan=track is not None)
    if points.ndim != 2 or points.shape[1] != len(CURVES):
        raise ValueError(f"X must have shape (points, 3): {', '.join(CURVES)}; got {points.shape}")
    if track is None:
        return check.finite_array(points, "X").astype(float), None
    if abs(track.spacing / spacing - 1) > _SPACING_TOLERANCE:
        raise ValueError(
            f"position steps by {track.spacing:g} m, but the model's spacing is {spacing:g} m; "
            "resample the run, or train at its spacing"
        )
    return np.column_stack(list(map(track.curve, points.T, CURVES))), track.jumps_before


def _longest_unbroken(points: Array, whole: Array, jumps: Array | None) -> Array:
    longest = max((points[rows] for rows in runs(whole, jumps)), key=len, default=points[:0])
    if len(longest) < MIN_POINTS_TO_DECOMPOSE:
        raise ValueError(f"X is too short: it needs {MIN_POINTS_TO_DECOMPOSE} unbroken points")
    return longest


def _healthy_center(points: Array, faults: Array) -> Array:
    """The value of each curve that parts its low faults from its high ones."""
    center = np.zeros(len(CURVES))
    for curve, name in enumerate(CURVES):
        if faults[:, curve].all():
            raise ValueError(f"y has no point with a healthy {name}; add some sound line")
        if not QUANTITIES[name].oversize:
            center[curve] = np.median(points[~faults[:, curve], curve])
    if not faults.any():
        raise ValueError("y has only one class, 'F1'; without labelled faults use find_defects")
    return center
