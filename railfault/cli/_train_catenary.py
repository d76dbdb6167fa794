"""railfault train-catenary"""

from argparse import Namespace

import numpy as np

from railfault import io
from railfault.cli import _inputs
from railfault.cli._result import Result, Table, rounded
from railfault.pipelines import CatenaryClassifier
from railfault.pipelines.catenary.quantities import QUANTITIES
from railfault.pipelines.catenary.states import CURVES, faults_of
from railfault.pipelines.catenary.track import Track


def run(args: Namespace) -> Result:
    line = _inputs.catenary_run(args)
    if line.states is None:
        raise ValueError(
            f"{args.run}: it has no column 'state'; add one, or name it with --column state=TITLE"
        )
    spacing = rounded(Track(line.position).spacing, 6)
    model = CatenaryClassifier(spacing=spacing, features=args.features, random_state=0)
    io.save(model.fit(line.X, line.states, line.position), args.output)
    learned = model.limits_ if args.features == "full" else np.full((3, 2), np.nan)
    rows = [
        [
            name,
            int(count),
            *(rounded(limit) if np.isfinite(limit) else None for limit in pair),
            QUANTITIES[name].unit,
        ]
        for name, count, pair in zip(
            CURVES, faults_of(line.states).sum(axis=0), learned, strict=True
        )
    ]
    table = Table("learned", ["curve", "faulty_points", "low_limit", "high_limit", "unit"], rows)
    return Result(
        f"Trained {args.output}", {"points": len(line.states), "spacing": spacing}, [table]
    )
