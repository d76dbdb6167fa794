"""Readies the classifier at the end of a pipeline."""

from typing import Any

from sklearn.base import clone


def fresh_classifier(classifier: Any, **settings: Any) -> Any:
    """A clone that takes the pipeline's `settings` wherever it has left its own at None."""
    unset = {
        name: settings[short]
        for name, value in classifier.get_params().items()
        if (short := name.rpartition("__")[2]) in settings and value is None
    }
    return clone(classifier).set_params(**unset)
