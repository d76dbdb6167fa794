"""railfault demo"""

from argparse import Namespace
from pathlib import Path

import numpy as np

from railfault import datasets
from railfault.cli import _scores
from railfault.cli._catenary import defect_table
from railfault.cli._result import Result
from railfault.pipelines import BogieClassifier, CatenaryClassifier

_SHOWN_DEFECTS = 6
_UNSEEN_FILES = 6


def run(args: Namespace) -> Result:
    if args.write:
        _write_samples(Path(args.write))
    data = datasets.make_bogie(rng=0)
    train, test = data.train, ~data.train
    bogie = BogieClassifier(data.fs, n_jobs=-1, random_state=0)
    bogie.fit(data.X[train], data.y[train], data.rpm[train])
    true = data.y[test]
    named = bogie.predict(data.X[test], data.rpm[test])

    known, unseen = (datasets.make_catenary(50_000, rng=seed) for seed in (0, 1))
    catenary = CatenaryClassifier().fit(known.X, known.y)
    defects = catenary.defects(unseen.X, unseen.position)
    return Result(
        "Both methods on simulated data that they have not seen",
        {
            **{
                f"bogie_{name}": rate
                for name, rate in _scores.error_rates(true, named, "normal").items()
            },
            "catenary_accuracy": round(catenary.score(unseen.X, unseen.y), 4),
            "catenary_defects": f"{len(defects)} in 50 km",
        },
        [
            _scores.recall_table("bogie_classes", "windows", true, named),
            defect_table("first_catenary_defects", defects[:_SHOWN_DEFECTS]),
        ],
        [_scores.confusion_plot("Simulated bogie windows", true, named)],
    )


def _write_samples(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty; choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    data = datasets.make_bogie({"normal": 120, "tread": 60}, rng=2)
    rows = ["file,label,rpm"]
    for i, (x, label, rpm) in enumerate(zip(data.X, data.y, data.rpm, strict=True)):
        name = f"unseen_{i}_{label}" if i < _UNSEEN_FILES else f"{i:03}"
        np.savez(folder / f"simulated_{name}.npz", acceleration=x.astype(np.float32), fs=data.fs)
        if i >= _UNSEEN_FILES:
            rows.append(f"simulated_{name}.npz,{label},{rpm:.1f}")
    (folder / "manifest.csv").write_text("\n".join(rows) + "\n")
    for name, length, seed in (("labelled", 20_000, 3), ("run", 3_000, 4)):
        line = datasets.make_catenary(length, rng=seed)
        columns = {"position (m)": line.position, "height (mm)": line.X[:, 0].round(1)}
        columns |= {"force (N)": line.X[:, 1].round(1), "gradient (mm/m)": line.X[:, 2].round(2)}
        columns |= {"state": line.y} if name == "labelled" else {}
        cells = np.column_stack([column.astype(str) for column in columns.values()])
        np.savetxt(
            folder / f"simulated_{name}.csv",
            cells,
            "%s",
            ",",
            header=",".join(columns),
            comments="",
        )
