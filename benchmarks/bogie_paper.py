"""The bogie paper's Tables 3 and 5, and VMD against EMD."""

from importlib.util import find_spec

import baselines
import numpy as np
from matplotlib import pyplot
from reporting import markdown

import railfault as rf

SEEDS = range(5)
BANDWIDTHS = (5, 7, 10, 13, 15, 17, 20)
PUBLISHED_SKE = [
    (4.9846, 4.9144, 4.8798, 4.8779, 4.8745, 4.8631, 4.8472),
    (4.9693, 4.8807, 4.8194, 4.8092, 4.8211, 4.8379, 4.8740),
    (4.9974, 4.9118, 4.8411, 4.8197, 4.8184, 4.8349, 4.8898),
    (4.8032, 4.7621, 4.7577, 4.7565, 4.7552, 4.7679, 4.7992),
]
CLASSES = ("normal", "tread", "misalignment", "runout")
PUBLISHED_SCORES = {
    "ELM": (rf.ELMClassifier, (96.2, 63.3, 70.0, 74.0, 91.5, 3.8, 26.4)),
    "SaE-ELM": (rf.SaEELMClassifier, (96.8, 70.0, 73.3, 82.0, 93.1, 3.2, 20.9)),
    "WELM": (rf.WELMClassifier, (94.8, 80.0, 86.7, 90.0, 93.3, 5.2, 8.2)),
    "WSaE-ELM": (rf.WSaEELMClassifier, (98.4, 90.0, 96.7, 96.0, 97.7, 1.6, 4.6)),
}


def sections(folder):
    run = rf.datasets.make_run_up()
    modes = rf.vmd(run.x, 4, fs=run.fs, init="uniform").modes
    yield "Bogie paper, Table 3", table_3(modes, run.fs)
    yield "Bogie paper, VMD against EMD", against_emd(run, modes, folder)
    yield "Bogie paper, Table 5", table_5()


def table_3(modes, fs):
    entropies = np.transpose(
        [rf.spectral_kurtosis_entropy(modes, fs, b, step=1) for b in BANDWIDTHS]
    )
    rows = [
        [f"IMF{k + 1}", *map("{:.2f} ({:.2f})".format, entropies[k], PUBLISHED_SKE[k])]
        for k in range(4)
    ]
    return "SKE at a 1 Hz step, with the published value in brackets.\n\n" + markdown(
        ["mode", *(f"{b} Hz" for b in BANDWIDTHS)], rows
    )


def against_emd(run, modes, folder):
    if not find_spec("PyEMD"):
        return "Not run: EMD-signal is missing.\n"
    from PyEMD import EMD

    figure, axes = pyplot.subplots(
        4, 2, figsize=(10, 5), sharex=True, sharey=True, layout="constrained"
    )
    rows = []
    for column, (name, parts) in zip(
        axes.T, {"VMD": modes, "EMD": EMD().emd(run.x)[:4]}.items(), strict=True
    ):
        for k, (ax, part) in enumerate(zip(column, parts, strict=False)):
            rf.plot.signal(part, run.fs, ax=ax).label_outer()
            ax.set_ylabel(f"{name} {k + 1}")
            energy = np.cumsum(part**2)
            first, last = run.time[energy.searchsorted(np.array([0.05, 0.95]) * energy[-1])]
            rows.append(
                [
                    f"{name} {k + 1}",
                    f"{energy[-1] / np.sum(run.x**2):.1%}",
                    f"{first:.0f} to {last:.0f} s",
                ]
            )
    figure.savefig(folder / "run-up.png", dpi=80)
    return (
        markdown(["mode", "share of the energy", "where 90% of it lies"], rows)
        + "\n![Modes of the run-up](run-up.png)\n"
    )


def scores(true, predicted):
    recall = rf.metrics.recall_per_class(true, predicted)
    rates = (
        rf.metrics.false_positive_rate(true, predicted),
        rf.metrics.false_negative_rate(true, predicted),
    )
    return 100 * np.array([*map(recall.get, CLASSES), np.mean(true == predicted), *rates])


def table_5():
    results = []
    for seed in SEEDS:
        data = rf.datasets.make_bogie(rng=seed)
        train, test = data.train, ~data.train
        ske = rf.BogieFeatures(data.fs, features="paper", n_jobs=-1).fit_transform(data.X)
        predicted = {
            f"SKE, {name}": kind(random_state=seed)
            .fit(ske[train], data.y[train])
            .predict(ske[test])
            for name, (kind, _) in PUBLISHED_SCORES.items()
        }
        default = rf.BogieClassifier(data.fs, n_jobs=-1, random_state=seed)
        predicted["library default, with rpm"] = default.fit(
            data.X[train], data.y[train], data.rpm[train]
        ).predict(data.X[test], data.rpm[test])
        for name, model in (
            ("library default, without", default),
            ("random forest on plain statistics", baselines.forest(seed, True)),
        ):
            predicted[name] = model.fit(data.X[train], data.y[train]).predict(data.X[test])
        results.append([scores(data.y[test], labels) for labels in predicted.values()])
    rows = [
        [name, *(f"{s:.1f}" for s in row)]
        for name, row in zip(predicted, np.mean(results, axis=0), strict=True)
    ]
    for row, (_, published) in zip(rows, PUBLISHED_SCORES.values(), strict=False):
        row[1:] = map("{} ({})".format, row[1:], published)
    header = ["model", *CLASSES, "accuracy", "false alarms", "missed faults"]
    return (
        "Percent over five simulated sets with Table 4's counts; published in brackets.\n\n"
        + markdown(header, rows)
    )
