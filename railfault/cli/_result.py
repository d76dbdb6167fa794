"""What a subcommand found, apart from how it is shown."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

_MOST_CONCLUDED = 5
_UNITS = {"hz": "Hz", "km": "km", "m": "m", "s": "s", "db": "dB"}


@dataclass
class Plot:
    """`draw` gets the axes of a grid of `shape`: one Axes, or an array of them."""

    caption: str
    draw: Callable[[Any], object]
    shape: tuple[int, int] = (1, 1)
    is_evidence: bool = False  # for the conclusion, and so shown first


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[list[Any]]
    in_csv: bool = True

    def without_empty_columns(self) -> "Table":
        used = [i for i in range(len(self.columns)) if any(shown(row[i]) for row in self.rows)]
        rows = [[row[i] for i in used] for row in self.rows]
        return Table(self.name, [self.columns[i] for i in used], rows)

    def add(self, **cells: Any) -> None:
        self.rows.append([cells.get(column) for column in self.columns])


@dataclass
class Result:
    title: str
    summary: dict[str, Any]
    tables: list[Table]
    plots: list[Plot] = field(default_factory=list)
    failed: bool = False
    has_finding: bool = False
    conclusion: list[str] = field(default_factory=list)  # a sentence, then the worst findings


def conclusion(findings: list[str], n_read: int, n_files: int, all_well: str) -> list[str]:
    """For a command that takes many files. `findings` has one for each that needs attention."""
    if findings and n_files == 1:
        return findings
    if findings:
        sentence = f"{len(findings)} of {counted(n_read, 'recording')} "
        sentence += "needs attention." if len(findings) == 1 else "need attention."
    else:
        sentence = f"{counted(n_read, 'recording')} judged: {all_well}." if n_read else ""
    if n_read < n_files:
        sentence += f" {counted(n_files - n_read, 'file')} could not be used."
    return [sentence.strip(), *findings[:_MOST_CONCLUDED]]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(
            f"{key}{' = ' if isinstance(item, str) else ' '}{shown(item)}"
            for key, item in value.items()
        )
    if isinstance(value, (list, tuple)):
        return ", ".join(map(shown, value))
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    return "" if value is None else str(value)


def heading(name: str) -> str:
    words, _, last = name.replace("_", " ").rpartition(" ")
    return f"{words} ({_UNITS[last]})" if words and last in _UNITS else name.replace("_", " ")


def rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")
