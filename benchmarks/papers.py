"""Reruns both papers' experiments on simulated data, into the folder named on the command line."""

import sys
from pathlib import Path

import bogie_paper
import catenary_paper
import matplotlib
from reporting import machine
from threadpoolctl import threadpool_limits

if __name__ == "__main__":
    matplotlib.use("agg")
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    text = "# Both papers, rerun\n\nWritten by `make papers`, on simulated data and one thread. "
    text += f"[Which claims hold](../papers.md) reads these tables.\n{machine()}\n"
    with threadpool_limits(1):
        for title, content in (*catenary_paper.sections(folder), *bogie_paper.sections(folder)):
            text += f"\n## {title}\n\n{content}"
    (folder / "papers.md").write_text(text)
    print(text)
