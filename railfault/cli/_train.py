"""railfault train"""

from argparse import Namespace

import numpy as np

from railfault import io
from railfault.cli import _inputs, _scores
from railfault.cli._output import refuse_overwriting
from railfault.cli._recordings import Recordings
from railfault.cli._result import Result
from railfault.pipelines import BogieClassifier, BogieMonitor, cross_validate_groups


def run(args: Namespace) -> Result:
    entries = io.read_manifest(args.manifest, encoding=args.encoding, labelled=not args.healthy)
    refuse_overwriting(args, [entry.file for entry in entries])
    labels = {entry.label.casefold() for entry in entries} - {""}
    if args.healthy and len(labels) > 1:
        raise ValueError(f"{args.manifest}: it has several labels, so not all can be --healthy")
    if args.healthy or labels == {args.normal.casefold()}:
        return _train_monitor(Recordings(entries, args), args)
    return _train_classifier(entries, args)


def _train_monitor(recordings: Recordings, args: Namespace) -> Result:
    monitor = BogieMonitor(recordings.fs, bearing=_inputs.bearing(args), n_jobs=-1)
    measured = recordings.measure(monitor)[0]
    io.save(monitor.fit(measured, channel_names=recordings.names), args.output)
    result = Result(f"Trained {args.output}", recordings.summary(), [])
    result.conclusion = ["A monitor, since every recording is healthy."]
    result.summary["windows"] = len(measured)
    result.summary["needs_rpm"] = monitor.features_.needs_rpm
    result.summary["fault_above_db"] = round(monitor.limit_, 1)
    return result


def _train_classifier(entries: "list[io.ManifestEntry]", args: Namespace) -> Result:
    normal = _normal_label(entries, args)
    recordings = Recordings(entries, args)
    model = BogieClassifier(
        recordings.fs,
        features=args.features,
        bandwidth=args.bandwidth,
        normal_label=normal,
        n_jobs=-1,
        random_state=0,
    )
    measured, source = recordings.measure(model)
    labels = np.array([entry.label for entry in entries])[source]
    groups = np.array([entry.group or str(entry.file.resolve()) for entry in entries])[source]
    io.save(model.fit(measured, labels, channel_names=recordings.names), args.output)

    result = Result(f"Trained {args.output}", recordings.summary(), [])
    result.summary["needs_rpm"] = model.features_.needs_rpm
    try:
        predicted = cross_validate_groups(model, measured, labels, groups).predicted
    except ValueError as error:
        result.summary["not_cross-validated"] = str(error)
        return result
    result.summary["cross-validated_by"] = "group" if any(e.group for e in entries) else "recording"
    result.summary |= _scores.error_rates(labels, predicted, normal)
    result.tables.append(_scores.recall_table("classes", "windows", labels, predicted))
    result.plots.append(_scores.confusion_plot("Cross-validated windows", labels, predicted))
    return result


def _normal_label(entries: "list[io.ManifestEntry]", args: Namespace) -> str:
    labels = sorted({entry.label for entry in entries})
    for label in labels:
        if label.casefold() == args.normal.casefold():
            return label
    raise ValueError(
        f"{args.manifest}: no label is {args.normal!r}; name the healthy one of {labels} with "
        "--normal"
    )
