"""Whether the classifier's statuses and verdicts can be trusted."""

import numpy as np
import recordings
import scipy.signal
from reporting import markdown

import railfault as rf

SEEDS = range(3)
TRIALS = 200


def fitted(rig, rows, with_rpm=True, seed=0):
    model = rf.BogieClassifier(rig.fs, n_jobs=-1, random_state=seed)
    return model.fit(rig.X[rows], rig.y[rows], rig.speeds(rows) if with_rpm else None)


def unseen_faults():
    rows = []
    for name in ("uestc", "hit_sm"):
        rig = recordings.Rig(name)
        for fault in np.unique(rig.y[~rig.normal]):
            row = [f"{name}, {fault}"]
            for with_rpm in (True, False):
                healthy = np.zeros(len(rig.y))
                for seed in SEEDS:
                    for train, test in rig.unseen_speed():
                        model = fitted(rig, train & (rig.y != fault), with_rpm, seed)
                        found = model.diagnose(rig.X[test], rig.rpm[test] if with_rpm else None)
                        healthy[test] += (found.status == "healthy") / len(SEEDS)
                row += [f"{healthy[some].mean():.1%}" for some in (rig.y == fault, rig.normal)]
            rows.append(row)
    header = ["called healthy, at an unseen speed", "the fault left out", "normal"]
    return markdown([*header, "the fault, without rpm", "normal, without rpm"], rows)


def strangers(rig, others, rng, count=24):
    """Windows that are not the rig's, scaled to its normal level so that only shape can tell."""
    shape = (count, *rig.X.shape[1:])
    time = np.arange(shape[-1]) / rig.fs + rng.random((*shape[:-1], 1))
    mains = np.sin(100 * np.pi * time) + 0.2 * np.sin(300 * np.pi * time)
    borrowed = []
    for other in others:
        pool = other.X.ravel()[: other.X.size // shape[-1] * shape[-1]].reshape(-1, shape[-1])
        borrowed.append(pool[rng.integers(len(pool), size=shape[:-1])])
    kinds = {
        "white noise": rng.normal(size=shape),
        "low-passed noise": scipy.signal.lfilter([1], [1, -0.9], rng.normal(size=shape)),
        "hum": mains + 0.05 * rng.normal(size=shape),
        "jittering ADC": 2048.0 + rng.integers(2, size=shape),
        "other rigs": np.concatenate(borrowed),
    }
    level = np.median(rig.X[rig.normal].std(axis=-1))
    return {name: level * x / x.std(axis=-1, keepdims=True) for name, x in kinds.items()}


def foreign_signals():
    rigs = [recordings.Rig(name) for name in ("hit_sm", "uestc", "cwru_fan_end")]
    rigs.append(recordings.Corrugation())
    rng = np.random.default_rng(0)
    rows = []
    for rig in rigs:
        foreign = strangers(rig, [other for other in rigs if other is not rig], rng)
        refused = {name: [] for name in foreign}
        healthy, named = [], []
        for train, test in rig.usual_folds():
            model = fitted(rig, train)
            for name, X in foreign.items():
                status = model.diagnose(X, None if rig.rpm is None else rig.rpm[test][0]).status
                refused[name].extend(np.isin(status, ("invalid", "unfamiliar")))
            status = model.diagnose(rig.X[test], rig.speeds(test)).status
            healthy.extend(status[rig.normal[test]] == "healthy")
            named.extend(status[~rig.normal[test]] == "fault")
        rows.append([rig.name, *(f"{np.mean(s):.1%}" for s in (*refused.values(), healthy, named))])
    own = ["its own normal windows healthy", "its own faults `fault`"]
    return markdown(["invalid or unfamiliar", *refused, *own], rows)


def simulated_verdicts():
    """Recordings are drawn from test windows that the model has not seen."""
    rng = np.random.default_rng(0)
    outcomes = {}
    for seed in SEEDS:
        data = rf.datasets.make_bogie(rng=seed)
        model = fitted(recordings.Simulated(data), data.train, seed=seed)
        counts = {"normal": 3600, "tread": 200, "misalignment": 200, "runout": 200}
        test = rf.datasets.make_bogie(counts, rng=100 + seed)
        windows = model.diagnose(test.X, test.rpm)
        for _ in range(TRIALS):
            for name, rows in drawn_recordings(test.y, windows, rng):
                outcomes.setdefault(name, []).append(windows[rows].verdict().status == "healthy")
    rows = [[name, f"{np.mean(healthy):.1%}"] for name, healthy in outcomes.items()]
    return markdown(["recording", "called healthy"], rows)


def drawn_recordings(y, windows, rng):
    def draw(chosen, count):
        return rng.choice(np.flatnonzero(chosen), count)

    for length in (10, 30, 100, 600, 3600):
        yield f"healthy, {length} windows", draw(y == "normal", length)
    for fault in ("tread", "misalignment", "runout"):
        mixed = np.append(draw(y == "normal", 24), draw(y == fault, 6))
        yield f"{fault} in a fifth of 30, in a stretch", mixed
        yield f"{fault} in a fifth of 30, scattered", rng.permutation(mixed)
        yield f"{fault} throughout 10", draw(y == fault, 10)
    clear = np.isin(y, ("tread", "misalignment")) & (windows.fault_probability >= 0.8)
    for count, length in ((4, 100), (20, 3600), (359, 3600)):
        mixed = np.append(draw(y == "normal", length - count), draw(clear, count))
        yield f"{count} clear windows in {length}, in a stretch", mixed
        yield f"{count} clear windows in {length}, scattered", rng.permutation(mixed)
