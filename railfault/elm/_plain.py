"""ELMs whose hidden layer stays random."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from railfault._scaling import mean_and_spread, standardize
from railfault._state import atomic, require
from railfault._typing import Array
from railfault.elm._base import BaseELM, BaseELMClassifier, as_repeats


class ELMClassifier(BaseELMClassifier):
    """Extreme learning machine: a random hidden layer and a ridge regression on it.

    It standardises its inputs itself. A `sample_weight` counts as repeats of its row.

    Parameters
    ----------
    n_hidden : int
    activation : {"sigmoid", "tanh", "relu"}
    alpha : float or "auto"
        The ridge penalty; 0 gives the pseudo-inverse, and "auto" the least leave-one-out error.
    encoding : {"one-hot", "ordinal"}
        "ordinal" is the catenary paper's single output, rounded to a class number. It is far
        less accurate, and is there to reproduce the paper.
    random_state : int, generator or None

    Attributes
    ----------
    classes_, mean_, scale_, alpha_, temperature_
    hidden_layer_ : (features + 1, n_hidden) input weights, with the biases last
    coef_ : (n_hidden, outputs) output weights

    Examples
    --------
    >>> ELMClassifier(random_state=0).fit([[0], [1], [4], [5]], list("aabb")).predict([[4.5]])
    array(['b'], dtype='<U1')
    """

    def __init__(
        self,
        n_hidden: int = 200,
        *,
        activation: str = "sigmoid",
        alpha: float | str = "auto",
        encoding: str = "one-hot",
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.alpha = alpha
        self.encoding = encoding
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        return self._fit(X, y, sample_weight, class_weight=None)


class WELMClassifier(ELMClassifier):
    """Weighted ELM, for imbalanced classes. See `ELMClassifier` for the other parameters.

    Parameters
    ----------
    class_weight : "balanced", "golden", dict or None
        "balanced" weighs a class of n rows by 1/n; "golden" gives the larger classes 0.618/n.
    """

    def __init__(
        self,
        n_hidden: int = 200,
        *,
        activation: str = "sigmoid",
        alpha: float | str = "auto",
        class_weight: Any = "balanced",
        encoding: str = "one-hot",
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_hidden,
            activation=activation,
            alpha=alpha,
            encoding=encoding,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        return self._fit(X, y, sample_weight, self.class_weight)


class ELMRegressor(MultiOutputMixin, RegressorMixin, BaseELM):
    """ELM for one or several real targets. See `ELMClassifier` for the parameters."""

    target_mean_: Array
    target_scale_: Array

    def __init__(
        self,
        n_hidden: int = 200,
        *,
        activation: str = "sigmoid",
        alpha: float | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.alpha = alpha
        self.random_state = random_state

    @atomic
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        features, values = self._validate_training_data(X, y, multi_output=True, y_numeric=True)
        repeats = as_repeats(sample_weight, len(features))
        columns = values.reshape(len(values), -1)
        mean, spread = mean_and_spread(columns, repeats)
        self._start(features, repeats, self._rng())
        targets = standardize(columns, mean, spread).T
        self._fit_output_layer(self._problem(features, targets, repeats, repeats), self._penalty())
        self.target_mean_ = mean.reshape(values.shape[1:])
        self.target_scale_ = np.where(np.isfinite(spread), spread, 0)
        return self

    def predict(self, X: ArrayLike) -> Array:
        outputs = self._outputs(X) * self.target_scale_
        return outputs.reshape(-1, *self.target_mean_.shape) + self.target_mean_

    def _check_state(self) -> None:
        super()._check_state()
        sizes = {self.target_mean_.size, self.target_scale_.size, self.coef_.shape[1]}
        require(len(sizes) == 1, "its targets do not fit its weights")
