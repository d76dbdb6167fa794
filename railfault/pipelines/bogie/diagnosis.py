"""What was found in each window, and the one verdict for a recording."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from railfault import _validation as check
from railfault._typing import Array

HEALTHY, FAULT, UNFAMILIAR, INVALID = STATUSES = ("healthy", "fault", "unfamiliar", "invalid")
_CLEAR = 0.8


@dataclass(frozen=True)
class Verdict:
    """A recording's `status` and `label`, with its windows counted by status and by class.

    `label` is None for an unfamiliar or invalid recording. Only healthy and faulty windows
    count toward a class.
    """

    status: str
    label: Any
    n_windows: int
    status_counts: dict[str, int]
    label_counts: dict[Any, int]


@dataclass(frozen=True)
class WindowDiagnosis:
    """One window of a `Diagnosis`, which describes the attributes."""

    status: str
    label: Any
    probability: float
    fault_probability: float
    reason: str


@dataclass(frozen=True)
class Diagnosis:
    """One entry for each window. An integer index, or iterating, gives a `WindowDiagnosis`.

    Attributes
    ----------
    status : "healthy", "fault", "unfamiliar" (unlike the training windows) or "invalid"
    label : the likeliest class, which is only a guess if unfamiliar; None if invalid
    probability : that class's probability; 0 if invalid
    fault_probability : that of all the faults together; 0 if invalid
    reason : why a window is invalid, or ""
    """

    status: Array
    label: Array
    probability: Array
    fault_probability: Array
    reason: Array

    @classmethod
    def invalid(cls, reasons: Array) -> Self:
        count = len(reasons)
        return cls(
            np.full(count, INVALID, "U10"),
            np.full(count, None),
            np.zeros(count),
            np.zeros(count),
            reasons,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if not parts:
            return cls.invalid(np.empty(0, object))
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.status)

    def __getitem__(self, index: Any) -> Any:
        chosen = {field.name: getattr(self, field.name)[index] for field in fields(self)}
        is_one = isinstance(index, (int, np.integer))
        return WindowDiagnosis(**chosen) if is_one else Diagnosis(**chosen)

    def __iter__(self) -> Iterator[WindowDiagnosis]:
        return (self[i] for i in range(len(self)))

    def verdict(self, threshold: float = 0.1) -> Verdict:
        """Healthy only if under `threshold` of the windows are clearly something else, and under
        twice that share are anything else.

        A majority vote would hide a fault that comes and goes. The second share leaves room for
        a model's false alarms, which as a rule are doubtful: under 80% likely to be faulty.
        """
        enough = check.number(threshold, "threshold", 1e-6, 0.5) * len(self) - 1e-9
        if not len(self):
            raise ValueError("there are no windows to judge; the recording is shorter than one")
        counts = {status: int(np.sum(self.status == status)) for status in STATUSES}
        doubtful = np.sum((self.status == FAULT) & (self.fault_probability < _CLEAR))

        def are_enough(count: int) -> bool:
            return count - doubtful >= enough or count >= 2 * enough

        if not are_enough(len(self) - counts[HEALTHY]):
            status = HEALTHY
        elif are_enough(counts[FAULT]):
            status = FAULT
        else:
            status = max((FAULT, UNFAMILIAR, INVALID), key=counts.__getitem__)
        label = Counter(self.label[self.status == status]).most_common(1)[0][0]
        named = Counter(self.label[np.isin(self.status, (HEALTHY, FAULT))])
        known = status in (HEALTHY, FAULT)
        return Verdict(
            status, label if known else None, len(self), counts, dict(named.most_common())
        )
