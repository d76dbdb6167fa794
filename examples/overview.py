"""Draws the README's picture, overview.png, from simulated data."""

from matplotlib import pyplot

import railfault as rf

figure, axes = pyplot.subplots(3, figsize=(9, 6), layout="constrained")

bogie = rf.datasets.make_bogie({"tread": 1}, rng=3)
rf.plot.signal(bogie.X[0], bogie.fs, unit="m/s²", ax=axes[0])
orders = rf.order_spectrum(bogie.X[0], bogie.fs, bogie.rpm_per_sample[0], envelope=True)
rf.plot.order_spectrum(orders, faults={"once a turn": 1}, max_order=12, unit="m/s²", ax=axes[1])
axes[0].set_title("A damaged wheel tread, and its envelope's orders (simulated)", loc="left")

line = rf.datasets.make_catenary(1500, rng=4)
force = line.X[:, 1]
defects = rf.find_defects(line.position, line.limits, force=force)
rf.plot.catenary(line.position, force=force, defects=defects, limits=line.limits, axes=axes[2])
axes[2].set_title("Catenary contact force and its defects (simulated)", loc="left")

figure.savefig("overview.png", dpi=95)
