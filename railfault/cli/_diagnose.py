"""railfault diagnose"""

from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np

from railfault import _validation as check
from railfault.cli import USER_ERRORS, _inputs, complain, describe
from railfault.cli._output import progress
from railfault.cli._result import Plot, Result, Table
from railfault.pipelines import BogieClassifier, Diagnosis
from railfault.pipelines.bogie.diagnosis import STATUSES
from railfault.plot.drawing import literal

_MAX_PLOTTED = 30
_COLORS = ["#3d9a5f", "#c8372d", "#e5a52b", "#8a93a0"]


def run(args: Namespace) -> Result:
    model = _inputs.model(args.model, BogieClassifier, "train").set_params(n_jobs=-1)
    check.number(args.threshold, "--threshold", 1e-6, 0.5)
    if model.features_.needs_rpm and args.rpm is None:
        raise ValueError(f"{args.model} was trained with rpm; give the speed with --rpm")
    table = Table("files", ["file", "status", "label", "windows", *STATUSES, "classes", "note"], [])
    found = {}
    for path in progress(args.files, "diagnosing"):
        try:
            diagnosis = found[path] = _diagnose(model, path, args)
        except USER_ERRORS as error:
            complain(describe(error))
            table.rows.append([path, "error", *[None] * (len(table.columns) - 3), describe(error)])
            continue
        verdict = diagnosis.verdict(args.threshold)
        reasons = sorted(set(diagnosis.reason) - {""})
        counts = [verdict.n_windows, *verdict.status_counts.values(), verdict.label_counts]
        table.rows.append(
            [path, verdict.status, verdict.label, *counts, "; ".join(reasons) or None]
        )
    result = Result(
        "Diagnosis", {"model": args.model, "rpm": args.rpm, "threshold": args.threshold}, [table]
    )
    result.failed = any(row[1] == "error" for row in table.rows)
    if found:
        worst = sorted(found, key=lambda path: np.mean(found[path].status == "healthy"))[
            :_MAX_PLOTTED
        ]
        caption = "Windows by status"
        if len(found) > _MAX_PLOTTED:
            caption += f", in the {_MAX_PLOTTED} least healthy files"
        result.plots.append(
            Plot(caption, partial(_draw_statuses, {path: found[path] for path in worst}))
        )
    return result


def _diagnose(model: BogieClassifier, path: str, args: Namespace) -> Diagnosis:
    data, fs, channels = _inputs.recording(path, args)
    features = model.features_
    _inputs.require_like(path, fs, channels, features.fs_, features.n_channels_, "the model")
    if data.shape[1] < features.window_:
        raise ValueError(
            f"{path}: it has {data.shape[1]} samples, and the model needs {features.window_}"
        )
    return model.diagnose_recording(data, args.rpm)


def _draw_statuses(found: dict[str, Diagnosis], ax: Any) -> None:
    ax.figure.set_figheight(1.3 + 0.28 * len(found))
    for status, color in zip(STATUSES, _COLORS, strict=True):
        ax.barh(0, 0, color=color, label=status)
        for row, diagnosis in enumerate(found.values()):
            width = 100 / len(diagnosis)
            spans = [(i * width, width) for i in np.flatnonzero(diagnosis.status == status)]
            ax.broken_barh(spans, (row - 0.4, 0.8), color=color)
    ax.set_yticks(
        range(len(found)), [literal(path if len(path) < 36 else "…" + path[-34:]) for path in found]
    )
    ax.set(xlabel="Place in the recording (%)", xlim=(0, 100), ylim=(len(found) - 0.5, -0.5))
    ax.figure.legend(loc="outside upper right", ncols=len(STATUSES), frameon=False)
