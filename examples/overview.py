"""Draws the README's picture, overview.png, from simulated data."""

import numpy as np
from matplotlib import pyplot

import railfault as rf

figure, axes = pyplot.subplots(3, figsize=(9, 6), layout="constrained")

fs, faults = 20_000, rf.bearing_frequencies(8, 2, 12, rpm=1500, contact_angle=15)
age = np.arange(2 * fs) / fs % (1 / faults["outer"])
x = np.exp(-900 * age) * np.sin(2 * np.pi * 6000 * age)
x += np.random.default_rng(0).normal(0, 0.4, len(x))
spectrum = rf.envelope_spectrum(x, fs, band=rf.find_fault_lines(x, fs, faults).best_band)
rf.plot.signal(x[: fs // 4], fs, unit="m/s²", ax=axes[0])
races = {name: faults[name] for name in ("outer", "inner")}
rf.plot.envelope_spectrum(spectrum, faults=races, unit="m/s²", ax=axes[1]).set_ylabel(
    "Envelope (m/s²)"
)
axes[0].set_title("An outer-race defect under noise (simulated)", loc="left")
axes[1].set_title("Its lines, in the band that shows them best", loc="left")

line = rf.datasets.make_catenary(3000, rng=4)
force = line.X[:, 1]
defects = rf.find_defects(line.position, line.limits, force=force)
rf.plot.catenary(line.position, force=force, defects=defects, limits=line.limits, axes=axes[2])
axes[2].set_title("Catenary contact force and its defects (simulated)", loc="left")

figure.savefig("overview.png", dpi=95)
