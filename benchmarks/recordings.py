"""The public data sets under RAILFAULT_DATA, cut as docs/benchmarks.md describes."""

import csv
import os
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

import railfault as rf

WINDOW = 16_384
CWRU_WINDOW = 8192
WINDOWS_PER_FILE = 16


def folder(name):
    return Path(os.environ["RAILFAULT_DATA"]) / name


def manifest(name):
    with open(folder(name) / "manifest.csv", newline="") as file:
        return list(csv.DictReader(file))


def keel_folds(seed):
    """Yield (name, X, y, folds) for each table, without its duplicate rows."""
    for path in sorted(folder("keel").glob("*.dat")):
        lines = [line for line in path.read_text().splitlines() if line and line[0] != "@"]
        rows = np.array(list(csv.reader(lines)))
        table = np.column_stack(
            [rows[:, :-1].astype(float), np.char.strip(rows[:, -1]) == "positive"]
        )
        table = np.unique(table, axis=0)
        X, y = table[:, :-1], table[:, -1].astype(int)
        yield path.stem, X, y, list(StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y))


def samples(name, row):
    """A manifest row's recording, as (n,) or (channels, n)."""
    path = folder(name) / row["file"]
    return rf.io.read_signal(path, channel=row.get("variable"), fs=float(row["fs"])).data.squeeze()


class Labelled:
    """Windows X at fs, with their labels y, and rpm or None."""

    @property
    def normal(self):
        return self.y == "normal"

    def speeds(self, rows):
        return None if self.rpm is None else self.rpm[rows]


class Simulated(Labelled):
    def __init__(self, data):
        vars(self).update(vars(data))


class Rig(Labelled):
    """A bearing rig's windows, with nominal rpm, defect size and the file that each is from."""

    def __init__(self, name):
        rows = manifest(name)
        window = CWRU_WINDOW if name == "cwru_fan_end" else WINDOW
        signals = [samples(name, row)[: window * WINDOWS_PER_FILE] for row in rows]
        windows = rf.make_windows(signals, window)
        self.name = name
        self.X = windows.X
        self.file = windows.groups
        self.fs = float(rows[0]["fs"])
        self.y = np.array([row["label"] for row in rows])[self.file]
        self.rpm = np.array([float(row["rpm"]) for row in rows])[self.file]
        self.size = np.array([int(row.get("defect_size") or 0) for row in rows])[self.file]
        self.trainable = self.normal | (np.arange(len(self.y)) % 4 == 0)

    def noisy(self, seed):
        noise = np.random.default_rng(seed).normal(size=self.X.shape)
        return self.X + noise * self.X.std(axis=1, keepdims=True) * 10 ** (4 / 20)

    def unseen_speed(self):
        return [(self.trainable & (self.rpm != r), self.rpm == r) for r in np.unique(self.rpm)]

    def unseen_speed_and_size(self):
        return [
            (train & (self.size != size), test & (self.normal | (self.size == size)))
            for train, test in self.unseen_speed()
            for size in np.unique(self.size[~self.normal])
        ]

    def unseen_size(self):
        """Faulty records only."""
        sizes = np.unique(self.size[~self.normal])
        known = self.trainable & ~self.normal
        return [(known & (self.size != size), self.size == size) for size in sizes]

    usual_folds = unseen_speed


class Corrugation(Labelled):
    """One window (2 rails, n) for each file."""

    name = "rail_corrugation"
    rpm = None

    def __init__(self):
        rows = manifest(self.name)
        signals = [samples(self.name, row | {"variable": ["Left", "Right"]}) for row in rows]
        n = min(x.shape[1] for x in signals)
        self.X = np.array([x[:, :n] for x in signals])
        self.y = np.array([row["label"] for row in rows])
        self.fs = float(rows[0]["fs"])

    def usual_folds(self):
        """Five, each a contiguous fifth of both classes."""
        return list(StratifiedKFold(5).split(self.X, self.y))
