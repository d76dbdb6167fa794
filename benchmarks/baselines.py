"""Plain classifiers to put beside railfault's."""

import numpy as np
import scipy.stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler


def standardized(X):
    X = X.reshape(len(X), -1, X.shape[-1])
    return (X - X.mean(axis=-1, keepdims=True)) / X.std(axis=-1, keepdims=True)


def plain_statistics(X, with_rms):
    x = standardized(X)
    power = np.abs(np.fft.rfft(x)) ** 2
    columns = [
        scipy.stats.kurtosis(x, -1),
        scipy.stats.skew(x, -1),
        abs(x).max(-1),
        abs(x).mean(-1),
    ]
    columns += [np.log(band.sum(-1)) for band in np.array_split(power, 16, -1)]
    if with_rms:
        columns.append(X.std(axis=-1))
    return np.column_stack(columns)


def forest(seed, with_rms):
    """On the bearing rigs amplitude gives the label away, so there it goes without RMS."""
    features = FunctionTransformer(plain_statistics, kw_args={"with_rms": with_rms})
    return make_pipeline(
        features, RandomForestClassifier(300, class_weight="balanced", random_state=seed)
    )


def minirocket(seed, with_rms):
    from aeon.transformations.collection.convolution_based import MiniRocket

    return make_pipeline(
        FunctionTransformer(None if with_rms else standardized),
        MiniRocket(random_state=seed, n_jobs=-1),
        StandardScaler(),
        RidgeClassifierCV(np.logspace(-3, 3, 10), class_weight="balanced"),
    )
