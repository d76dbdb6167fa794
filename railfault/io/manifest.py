"""Reads a list of labelled recordings."""

import csv
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from railfault._typing import PathLike
from railfault.io.files import ReadError, reading
from railfault.io.tables.layout import MAYBE_THOUSANDS, NUMBER
from railfault.io.tables.text import Text, split
from railfault.io.tables.titles import name_and_unit

_COLUMNS = ("file", "label", "fs", "rpm", "variable", "group")
_UNITS = {"fs": {"": 1, "hz": 1, "s/s": 1, "khz": 1000}, "rpm": {"": 1, "rpm": 1, "1/min": 1}}


@dataclass(frozen=True)
class ManifestEntry:
    """One recording. `channels` comes from the column ``variable``, split at "|"."""

    file: Path
    label: str
    fs: float | None
    rpm: float | None
    channels: list[str] | None
    group: str | None


def read_manifest(path: PathLike, *, encoding: str = "utf-8-sig") -> list[ManifestEntry]:
    """Read columns file and label, and optionally fs, rpm, variable and group.

    Paths are relative to the manifest. Labels or groups that differ only in case are one.
    """
    with reading(path, "a manifest") as file, Text(file, encoding).open() as lines:
        n_above, delimiter, titles = _header(lines)
        units = dict(titles)
        spellings: dict[tuple[str, str], str] = {}
        entries = []
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        for row in rows:
            line = n_above + rows.line_num
            cells = [cell.strip() for cell in row]
            if not any(cells):
                continue
            if any(cells[len(titles) :]):
                raise ReadError(
                    f"line {line} has more cells than the header; quote any with {delimiter!r}"
                )
            given = {name: cell for (name, _), cell in zip(titles, cells, strict=False) if cell}
            if lacking := {"file", "label"} - given.keys():
                raise ReadError(
                    f"line {line} has no {min(lacking)}; fill it in, or remove the line"
                )
            for name in {"label", "group"} & given.keys():
                if min(given[name]) < " ":
                    raise ReadError(
                        f"line {line}: {given[name]!r} has a control character; remove it"
                    )
                given[name] = spellings.setdefault((name, given[name].casefold()), given[name])
            fs, rpm = (
                _number(given[n], n, units[n], line, delimiter) if n in given else None
                for n in _UNITS
            )
            channels = (
                [name.strip() for name in given["variable"].split("|")]
                if "variable" in given
                else None
            )
            recording = file.parent / given["file"].replace("\\", "/")
            entries.append(
                ManifestEntry(recording, given["label"], fs, rpm, channels, given.get("group"))
            )
        if not entries:
            raise ReadError("it lists no recordings")
        return entries


def _header(lines: Iterable[str]) -> tuple[int, str, list[tuple[str, str]]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            titles = [name_and_unit(cell) for cell in split(line, delimiter)]
            names = [name for name, _ in titles]
            if "file" in names and "label" in names:
                if twice := [name for name in _COLUMNS if names.count(name) > 1]:
                    raise ReadError(f"line {number} has two columns named {twice[0]!r}; remove one")
                return number, delimiter, titles
    raise ReadError("it has no header with the columns file and label; add one")


def _number(cell: str, name: str, unit: str, line: int, delimiter: str) -> float:
    plain = NUMBER.fullmatch(cell) and not MAYBE_THOUSANDS.fullmatch(
        cell if delimiter == "," else cell.replace(".", ",")
    )
    value = float(cell.replace(",", ".")) if plain else 0
    if not 0 < value < math.inf:
        raise ReadError(
            f"line {line}: {name} is {cell!r}; write a positive number, with no thousands separator"
        )
    if unit not in _UNITS[name]:
        raise ReadError(
            f"the unit {unit!r} of {name} is unknown; use {' or '.join(filter(None, _UNITS[name]))}"
        )
    return value * _UNITS[name][unit]
