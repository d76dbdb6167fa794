"""Merges the marked points of a run into stretches."""

from dataclasses import dataclass

import numpy as np

from railfault import _validation as check
from railfault._runs import runs
from railfault._typing import Array
from railfault.pipelines.catenary.quantities import QUANTITIES
from railfault.pipelines.catenary.track import Track

NOT_MEASURED = "not measured"
POSITION_JUMP = "position jump"
MERGE_GAP = 5.0  # m


@dataclass(frozen=True)
class Defect:
    """A stretch from `start` to `end` in m, lowest first.

    `quantity` is "height", "force" or "gradient", with its `worst` value and a `detail` of
    "high", "low" or "steep". Or it is "not measured", with no value and the cause as `detail`.
    """

    start: float
    end: float
    quantity: str
    worst: float | None
    detail: str


class DefectList:
    """Gathers a run's defects curve by curve. It starts with the jumps in position."""

    def __init__(self, track: Track, merge_gap: float) -> None:
        self._track = track
        self._merge_gap = check.number(merge_gap, "merge_gap", 0)
        self._defects: list[Defect] = []
        for after in np.flatnonzero(track.jumps_before).tolist():
            self._add(slice(after - 1, after + 1), NOT_MEASURED, None, POSITION_JUMP)

    def add_curve(
        self, name: str, values: Array, *, low: Array, high: Array, evidence: Array | None = None
    ) -> None:
        """Add its dropouts and marked stretches; with `evidence`, those where it adds up to 1."""
        missing = np.isnan(values)
        for rows in runs(missing, self._track.jumps_before):
            self._add(rows, NOT_MEASURED, None, f"no {name}")
        piece = np.cumsum(self._track.jumps_before | missing)
        for side, marked, worst in (("low", low, np.min), ("high", high, np.max)):
            detail = QUANTITIES[name].oversize or side
            for points in self._merged(np.flatnonzero(marked), piece):
                if evidence is None or evidence[points].sum() >= 1:
                    rows = slice(points[0], points[-1] + 1)
                    self._add(rows, name, float(worst(values[points])), detail)

    def by_position(self) -> list[Defect]:
        return sorted(self._defects, key=lambda found: (found.start, found.end, found.quantity))

    def _merged(self, points: Array, piece: Array) -> list[Array]:
        if not len(points):
            return []
        far = np.abs(np.diff(self._track.position[points])) > self._merge_gap
        apart = (far & (np.diff(points) > 1)) | (np.diff(piece[points]) > 0)
        return np.split(points, np.flatnonzero(apart) + 1)

    def _add(self, rows: slice, quantity: str, worst: float | None, detail: str) -> None:
        places = self._track.position[rows]
        defect = Defect(float(places.min()), float(places.max()), quantity, worst, detail)
        self._defects.append(defect)
