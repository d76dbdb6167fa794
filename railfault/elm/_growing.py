"""What lets an ELM with a fixed hidden layer go on learning."""

import numpy as np

from railfault import _validation as check
from railfault._state import require
from railfault._typing import Array
from railfault.elm._base import BaseELM
from railfault.elm._ridge import RidgeProblem
from railfault.elm._sums import Sums

# `fit` keeps its sums only while they are this small, since they are saved with the model.
_MOST_KEPT_BY_FIT = 2**20
_MOST_KEPT = 2**28


class GrowingELM(BaseELM):
    """`partial_fit` only adds to the sums. They are solved when the weights are first wanted."""

    sums_: Sums | None

    def _with_sums(self, problem: RidgeProblem, groups: list[Array] | None) -> RidgeProblem:
        """For `fit`, which then solves from the same sums."""
        self.sums_ = None
        n_groups = 1 if groups is None else len(groups)
        if n_groups * self.n_hidden**2 > _MOST_KEPT_BY_FIT:
            return problem
        self.sums_ = Sums.of(
            problem.hidden, self.n_hidden, problem.targets, problem.repeats, groups
        )
        return problem._replace(equations=self.sums_.equations(self._factors(self.sums_)))

    def _factors(self, sums: Sums) -> Array:
        """The weight of each group of rows."""
        return np.ones(1)

    def _start_growing(self, X: Array, repeats: Array, n_groups: int) -> None:
        check.within_size_limit(
            n_groups * self.n_hidden**2, "the sums", "lower n_hidden", _MOST_KEPT
        )
        self._start(X, repeats, self._rng(), keep_constant=True)
        self.sums_ = None

    def _check_can_grow(self, X: Array) -> None:
        if self.sums_ is None:
            raise ValueError(
                "this model is too large, or too old, to have kept the sums of its fit; train it "
                "with partial_fit from the start"
            )
        if self.n_hidden != self.hidden_layer_.shape[1]:
            raise ValueError("n_hidden has changed since the model was started; fit it anew")
        unused = np.isinf(self.scale_)
        if unused.any() and not np.allclose(X[:, unused], self.mean_[unused], atol=0):
            raise ValueError("a feature that was constant in fit now varies; fit the model anew")

    def _grow(self, X: Array, targets: Array, repeats: Array, groups: list[Array] | None) -> Sums:
        sums = Sums.of(lambda rows: self._hidden(X[rows]), self.n_hidden, targets, repeats, groups)
        self.sums_ = sums if self.sums_ is None else self.sums_.plus(sums)
        return self.sums_

    def _check_state(self) -> None:
        super()._check_state()
        fits = self.sums_ is None or self.sums_.moments.shape[1:] == self.coef_.shape
        require(fits, "its sums do not fit its weights")
