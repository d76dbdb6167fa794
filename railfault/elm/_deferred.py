"""Fitted attributes that are worked out when they are first wanted."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator


class _Pending:
    """Its `compute` must hold copies of all that it needs, and not the estimator."""

    def __init__(self, names: tuple[str, ...], compute: Callable[[], tuple]) -> None:
        self.names = names
        self._outcome: Callable[[], tuple] | tuple = compute

    def values(self) -> dict[str, Any]:
        outcome = self._outcome
        if callable(outcome):
            self._outcome = outcome = outcome()
        return dict(zip(self.names, outcome, strict=True))


class Deferring(BaseEstimator):
    def _defer(self, names: tuple[str, ...], compute: Callable[[], tuple]) -> None:
        for name in names:
            self.__dict__.pop(name, None)
        self._pending = _Pending(names, compute)

    def __getattr__(self, name: str) -> Any:
        pending = self.__dict__.get("_pending")
        if pending is None or name not in pending.names:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return pending.values()[name]

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the results, and none of the rows that they come from."""
        state = dict(super().__getstate__())
        pending = state.pop("_pending", None)
        return state if pending is None else pending.values() | state
