"""Extreme learning machines as scikit-learn estimators."""

from railfault.elm._evolved import (
    FAELMClassifier,
    GAELMClassifier,
    SaEELMClassifier,
    WSaEELMClassifier,
)
from railfault.elm._plain import ELMClassifier, ELMRegressor, WELMClassifier
from railfault.elm._sparse import SparseWELMClassifier
from railfault.elm._sums import Sums as Sums

__all__ = [
    "ELMClassifier",
    "ELMRegressor",
    "FAELMClassifier",
    "GAELMClassifier",
    "SaEELMClassifier",
    "SparseWELMClassifier",
    "WELMClassifier",
    "WSaEELMClassifier",
]
