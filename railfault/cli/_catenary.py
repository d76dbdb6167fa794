"""railfault catenary"""

from argparse import Namespace
from collections import Counter
from typing import Any

from railfault import pipelines, plot
from railfault.cli import _inputs
from railfault.cli._result import Plot, Result, Table, rounded
from railfault.pipelines import CatenaryLimits, Defect, find_defects
from railfault.pipelines.catenary.quantities import QUANTITIES
from railfault.pipelines.catenary.states import CURVES


def run(args: Namespace) -> Result:
    limits = CatenaryLimits(**{name: getattr(args, name) for name in QUANTITIES})
    if (limits == CatenaryLimits()) != bool(args.model):
        options = ", ".join(f"--{name}" for name in QUANTITIES)
        raise ValueError(f"give either limits ({options}) or --model")
    line = _inputs.catenary_run(args)
    if args.model:
        model = _inputs.model(args.model, pipelines.CatenaryClassifier, "train-catenary")
        defects = model.defects(line.X, line.position, merge_gap=args.merge_gap)
        checked = list(CURVES)
    else:
        defects = find_defects(
            line.position, limits, **line.curves, supports=line.supports, merge_gap=args.merge_gap
        )
        checked = limits.checkable(list(line.curves), line.supports is not None)
    summary: dict[str, Any] = {
        "from_km": round(float(line.position.min()) / 1000, 5),
        "to_km": round(float(line.position.max()) / 1000, 5),
        "checked": checked,
        "not_checked": [name for name in QUANTITIES if name not in checked] or None,
        "found": dict(Counter(defect.quantity for defect in defects)) or None,
    }
    curves = Plot(
        "Curves",
        lambda axes: plot.catenary(
            line.position, **line.curves, defects=defects, limits=limits, axes=axes
        ),
        (len(line.curves), 1),
        is_evidence=True,
    )
    return Result(
        f"Defects of {args.run}",
        summary,
        [defect_table("defects", defects)],
        [curves],
        has_finding=bool(defects),
    )


def defect_table(name: str, defects: list[Defect]) -> Table:
    rows = [
        [
            round(d.start / 1000, 5),
            round(d.end / 1000, 5),
            round(d.end - d.start, 2),
            d.quantity,
            d.detail,
            None if d.worst is None else rounded(d.worst),
            QUANTITIES[d.quantity].unit if d.quantity in QUANTITIES else None,
        ]
        for d in defects
    ]
    return Table(
        name, ["start_km", "end_km", "length_m", "quantity", "detail", "worst", "unit"], rows
    )
