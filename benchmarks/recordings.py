"""The public data sets under RAILFAULT_DATA, cut as docs/benchmarks.md describes."""

import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from sklearn.model_selection import StratifiedKFold

WINDOW, WINDOWS_PER_FILE = 16_384, 16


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


class Rig:
    """Windows X with their label y, nominal rpm and defect size."""

    def __init__(self, name):
        rows = manifest(name)
        signals = [scipy.io.loadmat(folder(name) / r["file"])[r["variable"]].ravel() for r in rows]
        self.X = np.concatenate([x[: WINDOW * WINDOWS_PER_FILE] for x in signals]).reshape(
            -1, WINDOW
        )
        self.fs = float(rows[0]["fs"])
        self.y = np.repeat([row["label"] for row in rows], WINDOWS_PER_FILE)
        self.rpm = np.repeat([float(row["rpm"]) for row in rows], WINDOWS_PER_FILE)
        self.size = np.repeat([int(row.get("defect_size", 0)) for row in rows], WINDOWS_PER_FILE)
        self.normal = self.y == "normal"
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


def corrugation():
    """X (files, 2 rails, n), y, fs, and five folds that each hold a contiguous fifth of a class."""
    rows = manifest("rail_corrugation")
    sheets = [
        pd.read_excel(folder("rail_corrugation") / r["file"], engine="calamine") for r in rows
    ]
    n = min(map(len, sheets))
    X = np.array([sheet[["Left", "Right"]].to_numpy()[:n].T for sheet in sheets])
    y = np.array([row["label"] for row in rows])
    return X, y, float(rows[0]["fs"]), list(StratifiedKFold(5).split(X, y))
