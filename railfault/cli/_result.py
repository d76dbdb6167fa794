"""What a subcommand found, apart from how it is shown."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Plot:
    """`draw` gets the axes of a grid of `shape`: one Axes, or an array of them."""

    caption: str
    draw: Callable[[Any], object]
    shape: tuple[int, int] = (1, 1)


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[list[Any]]


@dataclass
class Result:
    title: str
    summary: dict[str, Any]
    tables: list[Table]
    plots: list[Plot] = field(default_factory=list)
    failed: bool = False


def shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {shown(item)}" for key, item in value.items())
    if isinstance(value, (list, tuple)):
        return ", ".join(map(shown, value))
    if isinstance(value, float):
        return f"{value:.10g}"
    return "" if value is None else str(value)


def heading(name: str) -> str:
    return (
        name.replace("_", " ")
        .replace(" hz", " (Hz)")
        .replace(" km", " (km)")
        .replace("length m", "length (m)")
    )


def rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")
