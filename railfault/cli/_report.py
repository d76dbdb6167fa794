"""A result as one HTML page, with its plots inside it."""

import base64
import io
import warnings
from html import escape
from importlib.resources import files
from typing import Any

from matplotlib.figure import Figure

from railfault import __version__
from railfault.cli._result import Plot, Result, Table, heading, shown
from railfault.io.files import replacing

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
<h1>{title}</h1>
{conclusion}
<dl>{summary}</dl>
{sections}
<footer>railfault {version}</footer>
</html>
"""
_ALERTS = {
    "fault": "bad",
    "error": "bad",
    "unfamiliar": "doubt",
    "invalid": "doubt",
    "not measured": "doubt",
    "healthy": "good",
    "alarm": "bad",
    "warning": "doubt",
    "clear": "good",
    "steady": "good",
}


def write_report(result: Result, path: str) -> None:
    facts = [(heading(name), value) for name, value in result.summary.items() if value is not None]
    evidence = [_figure(plot) for plot in result.plots if plot.is_evidence]
    others = [_figure(plot) for plot in result.plots if not plot.is_evidence]
    page = _PAGE.format(
        title=escape(result.title),
        conclusion=_conclusion(result),
        style=files(__package__).joinpath("report.css").read_text(),
        summary="".join(
            f"<dt>{escape(name)}</dt><dd>{escape(shown(value))}</dd>" for name, value in facts
        ),
        sections="\n".join([*evidence, *map(_table, result.tables), *others]),
        version=__version__,
    )
    with replacing(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def _conclusion(result: Result) -> str:
    if not result.conclusion:
        return ""
    first, *rest = map(escape, result.conclusion)
    tone = "alert" if result.has_finding or result.failed else "calm"
    items = "".join(f"<li>{item}</li>" for item in rest)
    return f'<header class="{tone}"><p>{first}</p><ul>{items}</ul></header>'


def _table(table: Table) -> str:
    def cell(column: str, value: Any) -> str:
        style = "number" if isinstance(value, (int, float)) else ""
        if column in ("status", "quantity"):
            style = _ALERTS.get(value, "")
        return f'<td class="{style}">{escape(shown(value))}</td>'

    used = table.without_empty_columns()
    head = "".join(f"<th>{escape(heading(column))}</th>" for column in used.columns)
    rows = "".join(f"<tr>{''.join(map(cell, used.columns, row))}</tr>\n" for row in used.rows)
    body = f"<table><tr>{head}</tr>\n{rows}</table>" if rows else "<p>None.</p>"
    return f"<h2>{escape(heading(table.name).capitalize())}</h2>\n<section>{body}</section>"


def _figure(plot: Plot) -> str:
    rows, columns = plot.shape
    figure = Figure(
        (9, 3.2 if rows == 1 else 0.8 + 1.8 * rows / columns**0.6), layout="constrained"
    )
    plot.draw(figure.subplots(rows, columns, sharex="col"))
    image = io.BytesIO()
    with warnings.catch_warnings():
        # The tables beside the plot show a label whose script the font lacks.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    caption = escape(plot.caption)
    data = base64.b64encode(image.getvalue()).decode()
    return f'<h2>{caption}</h2>\n<img alt="{caption}" src="data:image/png;base64,{data}">'
