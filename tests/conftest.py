import os
from pathlib import Path

import pytest

import railfault as rf

os.environ.setdefault("MPLBACKEND", "agg")


@pytest.fixture(scope="session")
def real_data():
    if "RAILFAULT_DATA" not in os.environ:
        pytest.skip("set RAILFAULT_DATA to the folder of public recordings")
    return Path(os.environ["RAILFAULT_DATA"])


@pytest.fixture(scope="session")
def bogie():
    return rf.datasets.make_bogie({"normal": 200, "tread": 90, "misalignment": 60}, rng=1)


@pytest.fixture(scope="session")
def bogie_model(bogie):
    train = bogie.train
    return rf.BogieClassifier(bogie.fs, random_state=0).fit(
        bogie.X[train], bogie.y[train], bogie.rpm[train]
    )


@pytest.fixture(scope="session")
def line():
    return rf.datasets.make_catenary(40_000, rng=1)


@pytest.fixture(scope="session")
def catenary_model(line):
    return rf.CatenaryClassifier().fit(line.X, line.y)


@pytest.fixture
def write(tmp_path):
    def write(content, name="run.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
