"""Draws the guides' pictures from simulated data, into the current folder."""

import numpy as np
from matplotlib import pyplot

import railfault as rf


def picture(name, draw, rows=1, columns=1):
    size = 9, 1.6 + 1.3 * rows
    figure, axes = pyplot.subplots(rows, columns, figsize=size, layout="constrained", sharex="col")
    draw(axes)
    figure.savefig(f"{name}.png", dpi=80)
    pyplot.close(figure)


def geometry(ax):
    run = rf.datasets.make_journey(20, faults={2: "outer"}, rng=0)
    rf.plot.finding(rf.screen(run.x, run.fs, run.rpm, bearing=run.bearing).findings[0], ax=ax)


def healthy(ax):
    sound = rf.datasets.make_journey(4, rng=5)
    defect = rf.datasets.make_journey(4, faults={0: "outer"}, rng=5).x - sound.x
    rng = np.random.default_rng(0)
    weeks = [
        sound.x + rng.normal(0, 0.1, defect.shape) + defect * 0.08 * 1.35 ** (week - 16)
        for week in range(30)
    ]
    monitor = rf.BogieMonitor(sound.fs).fit(rf.make_windows(weeks[:6], 16_384).X)
    index = [monitor.recording_index(week) for week in weeks]
    rf.plot.trend(index, rf.find_trend(index), channels=sound.channels, ax=ax).set_xlabel("Week")


def labelled(ax):
    data = rf.datasets.make_bogie({"normal": 200, "tread": 90, "misalignment": 60}, rng=1)
    known, unseen = data.train, ~data.train
    model = rf.BogieClassifier(data.fs, random_state=0)
    model.fit(data.X[known], data.y[known], data.rpm[known])
    rf.plot.confusion_matrix(data.y[unseen], model.predict(data.X[unseen], data.rpm[unseen]), ax=ax)


def catenary(axes):
    line = rf.datasets.make_catenary(3000, rng=4)
    curves = dict(zip(("height", "force", "gradient"), line.X.T, strict=True))
    curves["force"][9000:10_000] = 118
    found = rf.inspect_run(rf.CatenaryRun(line.position, **curves), line.limits)
    rf.plot.catenary(line.position, **curves, defects=found.defects, limits=line.limits, axes=axes)


def vmd(axes):
    t = np.arange(1000) / 1000
    x = (
        np.sin(2 * np.pi * 30 * t)
        + t * np.sin(2 * np.pi * 110 * t)
        + np.sin(2 * np.pi * 260 * t) / 3
    )
    rf.plot.modes(rf.vmd(x, 3, fs=1000), axes=axes)


picture("geometry", geometry)
picture("healthy", healthy)
picture("labelled", labelled)
picture("catenary", catenary, 3)
picture("vmd", vmd, 3, 2)
