"""railfault demo"""

from argparse import Namespace
from pathlib import Path

from railfault import datasets
from railfault.cli import _findings, _scores
from railfault.cli._catenary import defect_table
from railfault.cli._result import Result, Table
from railfault.cli._samples import JOURNEY_FAULTS, write_samples
from railfault.pipelines import BogieClassifier, CatenaryClassifier, screen

_SHOWN_DEFECTS = 6


def run(args: Namespace) -> Result:
    if args.write:
        write_samples(Path(args.write))
    result = Result("Simulated data that no method has seen", {}, [])
    _screen_a_journey(result)
    _classify_windows(result)
    _check_a_line(result)
    return result


def _screen_a_journey(result: Result) -> None:
    trip = datasets.make_journey(faults=JOURNEY_FAULTS, rng=0)
    findings = screen(
        trip.x,
        trip.fs,
        trip.rpm,
        bearing=trip.bearing,
        wheel_diameter=trip.wheel_diameter,
        workers=-1,
    ).findings
    result.conclusion = ["With no labels, four minutes of a journey with stops show:"]
    result.conclusion += [_findings.sentence(one, trip.channels, 0) for one in findings]
    table = Table("journey", ["axle_box", "simulated", "found"], [])
    for channel, name in enumerate(trip.channels):
        found = [one.fault for one in findings if one.channel == channel]
        table.rows.append([name, trip.faults.get(channel, "sound"), found or "nothing"])
    result.tables.append(table)
    result.plots += [_findings.evidence(one, trip.channels[one.channel]) for one in findings]


def _classify_windows(result: Result) -> None:
    data = datasets.make_bogie(rng=0)
    train, test = data.train, ~data.train
    model = BogieClassifier(data.fs, n_jobs=-1, random_state=0)
    model.fit(data.X[train], data.y[train], data.rpm[train])
    true, predicted = data.y[test], model.predict(data.X[test], data.rpm[test])
    for name, rate in _scores.error_rates(true, predicted, "normal").items():
        result.summary[f"bogie_{name}"] = rate
    result.tables.append(_scores.recall_table("bogie_classes", "windows", true, predicted))
    result.plots.append(_scores.confusion_plot("Simulated bogie windows", true, predicted))


def _check_a_line(result: Result) -> None:
    known, unseen = (datasets.make_catenary(50_000, rng=seed) for seed in (0, 1))
    model = CatenaryClassifier().fit(known.X, known.y)
    defects = model.defects(unseen.X, unseen.position)
    result.summary["catenary_accuracy"] = round(model.score(unseen.X, unseen.y), 4)
    result.summary["catenary_defects"] = f"{len(defects)} in 50 km"
    result.tables.append(defect_table("first_catenary_defects", defects[:_SHOWN_DEFECTS]))
