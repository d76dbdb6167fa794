"""railfault train"""

from argparse import Namespace

import numpy as np

from railfault import io
from railfault.cli import _inputs, _scores
from railfault.cli._arguments import DEFAULT_WINDOW
from railfault.cli._output import progress, refuse_overwriting
from railfault.cli._result import Result
from railfault.pipelines import BogieClassifier, Windows, cross_validate_groups, make_windows
from railfault.pipelines.bogie.baseline import MIN_WINDOWS
from railfault.pipelines.bogie.quality import unusable


def run(args: Namespace) -> Result:
    entries = io.read_manifest(args.manifest, encoding=args.encoding)
    refuse_overwriting(args, [entry.file for entry in entries])
    labels = sorted({entry.label for entry in entries})
    normal = next((label for label in labels if label.casefold() == args.normal.casefold()), None)
    if normal is None:
        raise ValueError(
            f"{args.manifest}: no label is {args.normal!r}; "
            f"name the healthy one of {labels} with --normal"
        )
    windows, fs = _windows(entries, args)
    assert windows.y is not None
    if np.sum(windows.y == normal) < MIN_WINDOWS:
        raise ValueError(
            f"training needs {MIN_WINDOWS} normal windows; add recordings or shorten --window"
        )
    model = BogieClassifier(
        fs, features=args.features, normal_label=normal, n_jobs=-1, random_state=0
    )
    measured = model.measure(windows.X, windows.rpm)
    io.save(model.fit(measured, windows.y), args.output)

    facts = {"recordings": len(entries), "window": windows.X.shape[-1], "fs_hz": fs}
    result = Result(f"Trained {args.output}", facts | {"needs_rpm": model.features_.needs_rpm}, [])
    try:
        predicted = cross_validate_groups(model, measured, windows.y, windows.groups).predicted
    except ValueError as error:
        result.summary["not_cross-validated"] = str(error)
        return result
    result.summary["cross-validated_by"] = "group" if any(e.group for e in entries) else "recording"
    result.summary |= _scores.error_rates(windows.y, predicted, normal)
    result.tables.append(_scores.recall_table("classes", "windows", windows.y, predicted))
    result.plots.append(_scores.confusion_plot("Cross-validated windows", windows.y, predicted))
    return result


def _windows(entries: "list[io.ManifestEntry]", args: Namespace) -> tuple[Windows, float]:
    speeds = [None if args.no_rpm else entry.rpm or args.rpm for entry in entries]
    if any(speeds) and not all(speeds):
        lacking = entries[speeds.index(None)].file
        raise ValueError(
            f"{args.manifest}: {lacking} has no rpm, but others do; add it, or use --no-rpm"
        )
    read = [_inputs.recording(e.file, args, e.fs, e.channels) for e in progress(entries, "reading")]
    window = (
        min(DEFAULT_WINDOW, *(data.shape[1] for data, _, _ in read))
        if args.window is None
        else args.window
    )
    for entry, (data, fs, channels) in zip(entries, read, strict=True):
        _inputs.require_like(
            entry.file, fs, channels, read[0][1], len(read[0][2]), str(entries[0].file)
        )
        if data.shape[1] < window:
            raise ValueError(
                f"{entry.file}: it has {data.shape[1]} samples; shorten --window from {window}"
            )
        dead = np.argwhere(unusable(make_windows(data, window).X) != "")
        if len(dead):
            index, channel = dead[0]
            raise ValueError(
                f"{entry.file}: {channels[channel]!r} is constant from sample {index * window}; "
                "cut that out, or choose other channels with --channel"
            )
    windows = make_windows(
        [data for data, _, _ in read],
        window,
        labels=[entry.label for entry in entries],
        rpm=speeds if all(speeds) else None,
        groups=[entry.group or str(entry.file.resolve()) for entry in entries],
    )
    return windows, read[0][1]
