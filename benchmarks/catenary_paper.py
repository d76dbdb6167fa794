"""The catenary paper's Tables 3, 4 and 6, and its comparison of optimisers."""

import time
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
from matplotlib import pyplot
from reporting import markdown
from scipy.ndimage import uniform_filter1d
from sklearn.metrics import mean_squared_error, r2_score

import railfault as rf
from railfault.pipelines.catenary.states import CURVES, states_of

RUNS, EVALUATIONS = 10, 3030
# Mean seconds in its Table 6, and accuracy as its text gives it.
PUBLISHED = {
    "VMD-FA-ELM": (72.91, "98.75%"),
    "VMD-GA-ELM": (157.48, "ELM + 22.1%"),
    "FA-ELM": (38.46, "ELM + 16.1%"),
    "GA-ELM": (118.48, "ELM + 8.8%"),
    "VMD-ELM": (42.75, "ELM + 9.3%"),
    "ELM": (2.82, "98.75% is 28.6% more"),
}
PUBLISHED_CENTERS = {
    "height": [
        [3.72e-07, 0.2516],
        [3.72e-07, 0.184, 0.304],
        [3.72e-07, 0.103, 0.254, 0.441],
        [3.72e-07, 0.101, 0.188, 0.305, 0.442],
        [3.72e-07, 0.1, 0.177, 0.249, 0.311, 0.443],
        [3.72e-07, 0.054, 0.11, 0.218, 0.304, 0.384, 0.446],
    ],
    "force": [
        [4e-06, 0.27],
        [4e-06, 0.178, 0.36],
        [3.92e-06, 0.108, 0.268, 0.368],
        [3.83e-06, 0.084, 0.179, 0.274, 0.418],
        [3.82e-06, 0.083, 0.178, 0.271, 0.362, 0.42],
        [3.54e-06, 0.048, 0.151, 0.212, 0.276, 0.363, 0.42],
    ],
    "gradient": [
        [6.4e-05, 0.19],
        [5.82e-05, 0.052, 0.3],
        [5.78e-05, 0.051, 0.193, 0.31],
        [5.77e-05, 0.051, 0.187, 0.3, 0.41],
        [5.68e-05, 0.047, 0.123, 0.2, 0.302, 0.41],
        [5.67e-05, 0.047, 0.123, 0.198, 0.298, 0.378, 0.415],
    ],
}
PUBLISHED_CORRELATIONS = {
    "height": [0.97, 0.012, 0.008, 0.007],
    "force": [0.88, 0.22, 0.22, 0.216, 0.21],
    "gradient": [0.93, 0.21, 0.17, 0.16, 0.15],
}


def sections(folder):
    yield "Catenary paper, Table 6 on its kind of data", table_6(folder)
    yield "Catenary paper, on a physical line", unbroken_lines()
    yield "Catenary paper, Tables 3 and 4", tables_3_and_4()
    yield "Catenary paper, optimisers", optimizers(folder)


def state_numbers(states):
    return np.char.lstrip(states, "F").astype(int)


def as_published(name, train, test, seed):
    settings = {"n_hidden": 50, "alpha": 0, "encoding": "ordinal", "random_state": seed}
    classifier = rf.ELMClassifier(**settings)
    if "FA" in name:
        classifier = rf.FAELMClassifier(optimizer_options={"variant": "paper"}, **settings)
    elif "GA" in name:
        classifier = rf.GAELMClassifier(optimizer_options={"n_bits": 20}, **settings)
    model = rf.CatenaryClassifier(
        features="paper" if "VMD" in name else "raw", classifier=classifier
    )
    return model.fit(train.X, train.y).predict(test.X)


def smoothed(run):
    return replace(run, X=uniform_filter1d(run.X, 15, axis=0))


OTHERS = {
    "VMD-FA-ELM, library settings": lambda train, test, seed: (
        rf.CatenaryClassifier(features="paper", random_state=seed)
        .fit(train.X, train.y)
        .predict(test.X)
    ),
    "FA-ELM on a 15-point moving average": lambda train, test, seed: as_published(
        "FA-ELM", smoothed(train), smoothed(test), seed
    ),
    "FA-ELM, library settings": lambda train, test, seed: (
        rf.CatenaryClassifier(features="raw", random_state=seed)
        .fit(train.X, train.y)
        .predict(test.X)
    ),
    "library default": lambda train, test, _: (
        rf.CatenaryClassifier().fit(train.X, train.y).predict(test.X)
    ),
    "limit check, given the true limits": lambda _, test, __: states_of(
        test.limits.exceeded(test.X)
    ),
}


def public_stack_seconds(name, train, test):
    """One run from vmdpy and intelelm, with the search scaled to our count of evaluations."""
    if not (find_spec("intelelm") and find_spec("vmdpy")):
        return None
    import intelelm
    import vmdpy

    start, tables = time.perf_counter(), [train.X.copy(), test.X.copy()]
    for q in range(3 if "VMD" in name else 0):
        sweep = {k: vmdpy.VMD(train.X[:, q], 2000, 0, k, 0, 1, 1e-7) for k in range(2, 8)}
        count = rf.ModeSelection.from_centers(
            {k: result[2][-1] for k, result in sweep.items()}
        ).n_modes
        tables[0][:, q], tables[1][:, q] = (
            sweep[count][0][0],
            vmdpy.VMD(test.X[:, q], 2000, 0, count, 0, 1, 1e-7)[0][0],
        )
    known, unseen = (
        2 * (table - tables[0].min(axis=0)) / np.ptp(tables[0], axis=0) - 1 for table in tables
    )
    prepared, network, share = (
        time.perf_counter(),
        {"layer_sizes": (50,), "act_name": "sigmoid", "seed": 0},
        1,
    )
    if "FA" in name or "GA" in name:
        search = {
            "optim": "OriginalFFA" if "FA" in name else "BaseGA",
            "optim_params": {"epoch": 100, "pop_size": 30},
        }
        model = intelelm.MhaElmRegressor(termination={"max_fe": EVALUATIONS}, **search, **network)
        model.fit(known, state_numbers(train.y)).predict(unseen)
        share = EVALUATIONS / model.optimizer.nfe_counter
    else:
        intelelm.ElmRegressor(**network).fit(known, state_numbers(train.y)).predict(unseen)
    return prepared - start + (time.perf_counter() - prepared) * share


def table_6(folder):
    data = [
        [rf.datasets.make_catenary_blocks(rng=2 * run + i) for i in (0, 1)] for run in range(RUNS)
    ]
    true = np.array([test.y for _, test in data])
    rows, scores, predictions = [], {}, {}
    for name, model in ({name: partial(as_published, name) for name in PUBLISHED} | OTHERS).items():
        model(*data[0], 0)
        start = time.perf_counter()
        predictions[name] = np.array([model(*pair, seed) for seed, pair in enumerate(data)])
        seconds = (time.perf_counter() - start) / RUNS
        pairs = list(zip(state_numbers(true), state_numbers(predictions[name]), strict=True))
        scores[name] = np.array(
            [[np.mean(a == b), mean_squared_error(a, b), r2_score(a, b)] for a, b in pairs]
        )
        accuracy, mse, r2 = scores[name].mean(axis=0)
        published_time, published_accuracy = PUBLISHED.get(name, ("", ""))
        public = ""
        if name in PUBLISHED:
            other = public_stack_seconds(name, *data[0])
            public = (
                "a peer is missing" if other is None else f"{other:.3g} ({other / seconds:.1f}×)"
            )
        rows.append(
            [
                name,
                f"{accuracy:.1%}",
                published_accuracy,
                f"{mse:.2f}",
                f"{r2:.2f}",
                f"{seconds:.3g}",
                public,
                published_time,
            ]
        )

    shown = [*PUBLISHED, "library default"]
    figure, axes = pyplot.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
    for column, (ax, label) in enumerate(
        zip(axes, ["Accuracy", "MSE of the state number", "R²"], strict=True)
    ):
        ax.boxplot([scores[name][:, column] for name in shown])
        ax.set_xticks(range(1, len(shown) + 1), shown, rotation=40, ha="right")
        ax.set_ylabel(label)
    figure.savefig(folder / "catenary-boxes.png", dpi=80)
    figure, axes = pyplot.subplots(2, 4, figsize=(17, 8.5), layout="constrained")
    for ax, name in zip(axes.flat, [*shown, list(OTHERS)[-1]], strict=True):
        rf.plot.confusion_matrix(true.ravel(), predictions[name].ravel(), ax=ax).set_title(name)
    figure.savefig(folder / "catenary-confusion.png", dpi=65)
    header = [
        "model",
        "accuracy",
        "published",
        "MSE",
        "R²",
        "seconds",
        "vmdpy and intelelm, seconds",
        "published seconds",
    ]
    return f"""Means of ten runs, each on 2400 training and 2400 test points.
They come from `make_catenary_blocks`.
The first six have the paper's settings. Times include the mode-count sweep.
The public packages ran once, at {EVALUATIONS} evaluations.
The published times come from other hardware.

{markdown(header, rows)}
![Box plots of the ten runs](catenary-boxes.png)

![Confusion matrices, pooled over the ten runs](catenary-confusion.png)
"""


def unbroken_lines():
    models = {name: partial(as_published, name) for name in ("VMD-FA-ELM", "FA-ELM")} | OTHERS
    models["always F1"] = lambda _, test, __: np.full(len(test.y), "F1")
    data = [
        [rf.datasets.make_catenary(20_000, rng=2 * run + i) for i in (0, 1)] for run in range(3)
    ]
    true, rows = np.concatenate([test.y for _, test in data]), []
    for name, model in models.items():
        predicted = np.concatenate([model(*pair, seed) for seed, pair in enumerate(data)])
        missed = rf.metrics.false_negative_rate(true, predicted, normal_label="F1")
        rows.append([name, f"{np.mean(true == predicted):.1%}", f"{missed:.1%}"])
    note = "Three pairs of 20 km lines from `make_catenary`, with short and two-sided faults."
    return f"{note}\n\n" + markdown(["model", "accuracy", "faulty points called F1"], rows)


def tables_3_and_4():
    def listed(values):
        return ", ".join(f"{value:.2g}" if value < 0.001 else f"{value:.3f}" for value in values)

    centers, correlations = [], []
    for name, curve in zip(CURVES, rf.datasets.make_catenary_blocks(rng=0).X.T, strict=True):
        selection, published = (
            rf.select_n_modes(curve, rule="paper", max_modes=7),
            PUBLISHED_CORRELATIONS[name],
        )
        for (count, row), printed in zip(
            selection.center_frequencies.items(), PUBLISHED_CENTERS[name], strict=True
        ):
            centers.append([name, count, listed(row), listed(printed)])
        chosen = f"{selection.n_modes}{'' if selection.stable else ' (not stable)'}"
        found = rf.mode_correlations(curve, rf.vmd(curve, len(published), init="uniform").modes)
        correlations.append([name, chosen, len(published), listed(found), listed(published)])
    first = markdown(["curve", "modes", "centres, cycles per sample", "published"], centers)
    return (
        first
        + "\n"
        + markdown(
            [
                "curve",
                "modes chosen",
                "published",
                "correlations at the published count",
                "published",
            ],
            correlations,
        )
    )


def f1(x, y):
    peaks = [(4, 4, 1), (-4, 4, 1), (0, 4, 2), (0, 0, 2)]
    return sum(height * np.exp(-((x - a) ** 2) - (y - b) ** 2) for a, b, height in peaks)


def f2(x, y):
    return 0.5 - (np.sin(np.hypot(x, y)) ** 2 - 0.5) / (1 + 0.001 * (x**2 + y**2) ** 2)


def optimizers(folder):
    methods = {
        "FA as printed": partial(rf.optimize.firefly, variant="paper", step=0.2),
        "DE": partial(rf.optimize.differential_evolution, mutation=0.3, crossover=0.8),
        "GA": partial(rf.optimize.genetic, n_bits=20),
        "FA, library default": rf.optimize.firefly,
    }
    cases = [(f, peak, shift) for f, peak in ((f1, 2), (f2, 1)) for shift in ((0, 0), (2.3, -3.1))]
    figure, axes = pyplot.subplots(1, 4, figsize=(14, 3.3), layout="constrained", sharey=True)
    rows = []
    for ax, (f, peak, shift) in zip(axes, cases, strict=True):

        def shortfall(points, f=f, peak=peak, shift=shift):
            return peak - f(*(points - shift).T)

        rows.append([f"{f.__name__}, {'shifted' if any(shift) else 'as printed'}"])
        for name, method in methods.items():
            runs = [
                method(
                    shortfall,
                    [(-5, 5)] * 2,
                    population_size=50,
                    max_iter=40,
                    vectorized=True,
                    rng=seed,
                )
                for seed in range(30)
            ]
            history = np.median([run.history for run in runs], axis=0).clip(1e-12)
            rf.plot.convergence(history, label=name, ax=ax).set(
                yscale="log", title=rows[-1][0], ylabel="Short of the peak"
            )
            rows[-1].append(f"{history[-1]:.1e}")
    figure.savefig(folder / "optimizers.png", dpi=80)
    return f"""How far the best value falls short of the published peak (2 and 1).
Medians of 30 seeds, floored at 1e-12, with 50 points and 40 generations.
Shifted moves the function by (2.3, −3.1).

{markdown(["function", *methods], rows)}
![Convergence](optimizers.png)
"""
