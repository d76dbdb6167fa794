"""How well labels were predicted, for the commands that train."""

from typing import Any

import numpy as np

from railfault import metrics, plot
from railfault._typing import Array
from railfault.cli._result import Plot, Table, rounded


def recall_table(name: str, unit: str, true: Array, predicted: Array) -> Table:
    recalls = metrics.recall_per_class(true, predicted)
    rows = [
        [label, int(np.sum(true == label)), rounded(recall, 3)] for label, recall in recalls.items()
    ]
    return Table(name, ["class", unit, "recall"], rows)


def error_rates(true: Array, predicted: Array, normal: Any) -> dict[str, float]:
    rates = {
        "accuracy": np.mean(true == predicted),
        "balanced_accuracy": np.mean(list(metrics.recall_per_class(true, predicted).values())),
    }
    if 0 < np.mean(true == normal) < 1:
        rates["false_alarms"] = metrics.false_positive_rate(true, predicted, normal_label=normal)
        rates["missed_faults"] = metrics.false_negative_rate(true, predicted, normal_label=normal)
    return {name: round(float(rate), 4) for name, rate in rates.items()}


def confusion_plot(caption: str, true: Array, predicted: Array) -> Plot:
    return Plot(caption, lambda ax: plot.confusion_matrix(true, predicted, ax=ax))
