"""Cross-validation that keeps recordings, or speeds, apart."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from railfault import _validation as check
from railfault import metrics
from railfault._typing import Array
from railfault.pipelines.bogie import BogieClassifier


@dataclass(frozen=True)
class CrossValidation:
    """Each window's `fold`, its label as `predicted` with that fold held out, and their scores."""

    predicted: Array
    fold: Array
    recall: dict[Any, float]
    balanced_accuracy: float


def cross_validate_groups(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike,
    *,
    rpm: ArrayLike | None = None,
    n_splits: int = 5,
) -> CrossValidation:
    """Predict each window with a model that saw nothing of its group.

    Group by recording, or by speed to test unseen speeds. With up to `n_splits` groups each is
    a fold; more are dealt out class by class. `rpm` goes to ``fit`` and ``predict`` as needed.
    """
    labels, windows = np.asarray(y), check.real_array(X, "X")
    if not labels.shape == np.shape(groups) == windows.shape[:1]:
        raise ValueError(f"y and groups must have one entry for each of {len(windows)} windows")
    fold = _deal_folds(labels, np.asarray(groups), check.integer(n_splits, "n_splits", 2, 10**6))
    if isinstance(model, BogieClassifier):
        features, table, _, mean_rpm = model._tabulate(windows, labels, rpm)

        def predict(train: Array) -> Array:
            speeds = None if mean_rpm is None else mean_rpm[train]
            fitted = clone(model)._fit_table(features, table[train], labels[train], speeds)
            return fitted.classifier_.predict(table[~train])
    else:

        def predict(train: Array) -> Array:
            def speeds(rows: Array) -> dict[str, Any]:
                return (
                    {} if rpm is None else {"rpm": np.asarray(rpm)[rows] if np.ndim(rpm) else rpm}
                )

            fitted = clone(model).fit(windows[train], labels[train], **speeds(train))
            return fitted.predict(windows[~train], **speeds(~train))

    predicted = np.empty_like(labels)
    for held_out in np.unique(fold):
        predicted[fold == held_out] = predict(fold != held_out)
    recall = metrics.recall_per_class(labels, predicted)
    return CrossValidation(predicted, fold, recall, float(np.mean(list(recall.values()))))


def _deal_folds(labels: Array, groups: Array, n_splits: int) -> Array:
    names, group_of = np.unique(groups, return_inverse=True)
    main_class = np.empty(len(names), labels.dtype)
    for (group, label), _ in reversed(Counter(zip(group_of, labels, strict=True)).most_common()):
        main_class[group] = label
    fold = (main_class.argsort(kind="stable").argsort() % n_splits)[group_of]
    for label in np.unique(labels).tolist():
        if np.ptp(fold[labels == label]) == 0:
            raise ValueError(
                f"class {label!r} lies in a single group or fold, so it cannot be both learned and "
                "tested; add a recording of it"
            )
    return fold
