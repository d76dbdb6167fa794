"""railfault catenary"""

from argparse import Namespace
from collections import Counter
from typing import Any

from railfault import pipelines, plot
from railfault.cli import _inputs
from railfault.cli._result import Plot, Result, Table, rounded
from railfault.pipelines.defects import QUANTITIES, UNITS, CatenaryLimits, Defect, find_defects


def run(args: Namespace) -> Result:
    limits = CatenaryLimits(height=args.height, force=args.force, gradient=args.gradient)
    limited = [name for name in QUANTITIES if limits.range_of(name)]
    if bool(limited) == bool(args.model):
        raise ValueError("give either limits (--height, --force, --gradient) or --model")
    line = _inputs.catenary_run(args)
    if args.model:
        model = _inputs.model(args.model, pipelines.CatenaryClassifier, "train-catenary")
        defects, checked = (
            model.defects(line.X, line.position, merge_gap=args.merge_gap),
            list(QUANTITIES),
        )
    else:
        defects = find_defects(
            line.position, limits, **line.curves, supports=line.supports, merge_gap=args.merge_gap
        )
        derived = ["gradient"] if line.supports is not None and line.height is not None else []
        checked = [name for name in limited if name in [*line.curves, *derived]]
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
    )
    return Result(f"Defects of {args.run}", summary, [defect_table("defects", defects)], [curves])


def defect_table(name: str, defects: list[Defect]) -> Table:
    rows = [
        [
            round(d.start / 1000, 5),
            round(d.end / 1000, 5),
            round(d.end - d.start, 2),
            d.quantity,
            d.detail,
            None if d.worst is None else rounded(d.worst),
            UNITS.get(d.quantity),
        ]
        for d in defects
    ]
    return Table(
        name, ["start_km", "end_km", "length_m", "quantity", "detail", "worst", "unit"], rows
    )
