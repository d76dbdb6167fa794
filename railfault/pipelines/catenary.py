"""Catenary health from an inspection car's three curves."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from railfault import _validation as check
from railfault._typing import Array
from railfault.elm import FAELMClassifier
from railfault.pipelines import _curve_features as curves
from railfault.pipelines._classifier import fresh_classifier
from railfault.pipelines.defects import (
    MERGE_GAP,
    QUANTITIES,
    STATES,
    Defect,
    Track,
    by_position,
    faults_of,
    runs,
    states_of,
)
from railfault.signal import mode_correlations, select_n_modes, vmd

_PAPER_MAX_MODES = 7
_SPACING_TOLERANCE = 0.05
_GRADIENT = QUANTITIES.index("gradient")


class CatenaryClassifier(ClassifierMixin, BaseEstimator):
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

    def fit(self, X: ArrayLike, y: ArrayLike, position: ArrayLike | None = None) -> Self:
        """With `position` in m, the run may have jumps, and NaN where it was not measured."""
        spacing = check.positive(self.spacing, "spacing")
        kind = check.one_of(self.features, "features", ("full", "paper", "raw"))
        points, jumps = _measured(X, None if position is None else Track(position, 0), spacing)
        faults = faults_of(y)
        if faults.shape != points.shape:
            raise ValueError(f"y must have one state for each of {len(points)} points")
        whole = np.isnan(points).sum(axis=1) == 0
        longest = max((points[rows] for rows in runs(whole, jumps)), key=len, default=points[:0])
        if len(longest) < curves.MIN_POINTS_TO_DECOMPOSE:
            raise ValueError(
                f"X is too short: it needs {curves.MIN_POINTS_TO_DECOMPOSE} unbroken points"
            )
        if (never_healthy := faults[whole].all(axis=0)).any():
            name = QUANTITIES[never_healthy.argmax()]
            raise ValueError(f"y has no point with a healthy {name}; add some sound line")
        if not faults[whole].any():
            raise ValueError("y has only one class, 'F1'; without labelled faults use find_defects")

        self.spacing_, self.kind_, self.n_features_in_ = spacing, kind, len(QUANTITIES)
        self.center_ = np.array([np.median(points[whole & ~faults[:, q], q]) for q in range(3)])
        self.center_[_GRADIENT] = 0
        if kind == "full":
            self.groups_ = list(curves.VIEWS)
            self.limit_views_: Any = None
            self.noise_ = np.array([curves.noise_of(curve) for curve in points.T])
        elif kind == "paper":
            self._choose_modes(longest)
        table, faults = self._table(points, jumps)[whole], faults[whole]
        if kind == "full":
            self._learn_limits(table, faults)
        self.classifier_, self.classes_ = None, np.sort(STATES)
        if kind != "full" or self.classifier is not None:
            chosen = FAELMClassifier() if self.classifier is None else self.classifier
            self.range_ = np.stack([table.min(axis=0), table.max(axis=0)])
            classifier = fresh_classifier(chosen, random_state=self.random_state)
            self.classifier_ = classifier.fit(self._scaled(table), states_of(faults))
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The state of each point of one unbroken run. `defects` also takes gaps and jumps."""
        check_is_fitted(self)
        return states_of(self._faults(self._table(*_measured(X, None, self.spacing_))))

    def defects(
        self, X: ArrayLike, position: ArrayLike, *, merge_gap: float = MERGE_GAP
    ) -> list[Defect]:
        """List the defects by `position` in m, with NaN stretches and jumps as not measured."""
        check_is_fitted(self)
        track = Track(position, merge_gap)
        points, jumps = _measured(X, track, self.spacing_)
        if self.classifier_ is not None:
            points[np.isnan(points).any(axis=1)] = np.nan
        table, found = self._table(points, jumps), track.jumps()
        faults = self._faults(table)
        evidence = self._evidence(table) if self.classifier_ is None else faults
        for q, name in enumerate(QUANTITIES):
            curve, is_low = points[:, q], points[:, q] < self.center_[q]
            low, high = faults[:, q] & is_low, faults[:, q] & ~is_low
            found += track.dropouts(name, curve)
            found += track.defects(name, curve, low=low, high=high, evidence=evidence[:, q])
        return by_position(found)

    def _choose_modes(self, points: Array) -> None:
        self.n_modes_, self.mode_indices_ = [], []
        for curve in points.T:
            self.n_modes_.append(select_n_modes(curve, max_modes=_PAPER_MAX_MODES).n_modes)
            modes = vmd(curve, self.n_modes_[-1]).modes
            self.mode_indices_.append(int(mode_correlations(curve, modes).argmax()))

    def _table(self, points: Array, jumps: Array | None) -> Array:
        """(points, quantities, views), NaN where not measured."""
        table = np.repeat(points[:, :, None], len(self.groups_) if self.kind_ == "full" else 1, 2)
        for q, curve in enumerate(points.T):
            for rows in runs(~np.isnan(curve), jumps):
                self._view(np.ascontiguousarray(curve[rows]), q, out=table[rows, q])
        return table

    def _view(self, piece: Array, q: int, out: Array) -> None:
        if self.kind_ == "full":
            for view in self._views_in_use(q):
                out[:, view] = curves.VIEWS[self.groups_[view]](piece, self.noise_[q])
            if q == _GRADIENT:
                np.abs(out, out=out)
        elif self.kind_ == "paper" and len(piece) >= curves.MIN_POINTS_TO_DECOMPOSE:
            out[:, 0] = vmd(piece, self.n_modes_[q]).modes[self.mode_indices_[q]]

    def _views_in_use(self, quantity: int) -> Iterable[int]:
        if self.limit_views_ is None or self.classifier_ is not None:
            return range(len(self.groups_))
        return {0, *self.limit_views_[quantity].tolist()}

    def _learn_limits(self, table: Array, faults: Array) -> None:
        self.limits_, self.outer_limits_ = np.empty((2, 3, 2))
        self.limit_views_ = np.zeros((3, 2), int)
        for q in range(3):
            healthy = ~faults[:, q]
            margin = max(3 * self.noise_[q], np.ptp(table[healthy, q, 0]) / 10)
            for side, sign in enumerate((-1, 1)):
                outward = sign * table[:, q]
                faulty = faults[:, q] & (outward[:, 0] > sign * self.center_[q])
                self.limit_views_[q, side], limit = curves.learn_upper_limit(
                    outward, faulty, healthy
                )
                self.limits_[q, side] = sign * limit
                self.outer_limits_[q, side] = sign * (outward[healthy, 0].max() + margin)
        self.outer_limits_[_GRADIENT, 0] = -np.inf

    def _scaled(self, table: Array) -> Array:
        low, high = self.range_
        scaled = 2 * (table - low) / np.where(high > low, high - low, np.inf) - 1
        return scaled.reshape(len(table), -1)

    def _excess(self, table: Array) -> Array:
        """(points, 3): how far each curve is beyond its limits, negative within them."""
        excess = np.full(table.shape[:2], -np.inf)
        for side, sign in enumerate((-1, 1)):
            excess = np.fmax(excess, sign * (table[..., 0] - self.outer_limits_[:, side]))
            if self.classifier_ is None:
                viewed = table[:, range(3), self.limit_views_[:, side]]
                excess = np.fmax(excess, sign * (viewed - self.limits_[:, side]))
        return excess

    def _evidence(self, table: Array) -> Array:
        """Squared excess in units of noise. A curve that only grazes its limit would otherwise
        give a string of false defects."""
        with np.errstate(over="ignore"):
            return (self._excess(table).clip(0) / np.maximum(self.noise_, 1e-300)) ** 2

    def _faults(self, table: Array) -> Array:
        faults = np.zeros(table.shape[:2], bool)
        if self.kind_ == "full":
            faults |= self._excess(table) > 0
        if self.classifier_ is not None and (whole := ~np.isnan(table).any(axis=(1, 2))).any():
            faults[whole] |= faults_of(self.classifier_.predict(self._scaled(table[whole])))
        return faults


def _measured(X: ArrayLike, track: Track | None, spacing: float) -> tuple[Array, Array | None]:
    """A copy of the points, and where the run jumps. Only a run with positions may have gaps."""
    points = check.real_array(X, "X", masked_as_nan=track is not None)
    if points.ndim != 2 or points.shape[1] != len(QUANTITIES):
        raise ValueError(
            f"X must have shape (points, 3): height, force, gradient; got {points.shape}"
        )
    if track is None:
        return check.finite_array(points, "X").astype(float), None
    if abs(track.spacing / spacing - 1) > _SPACING_TOLERANCE:
        raise ValueError(
            f"position steps by {track.spacing:g} m, but the model's spacing is {spacing:g} m; "
            "resample the run, or train at its spacing"
        )
    return np.column_stack(list(map(track.curve, points.T, QUANTITIES))), track.jumps_before
