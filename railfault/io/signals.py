"""Reads a vibration recording from any supported format."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from railfault import _validation as check
from railfault._typing import Array, PathLike
from railfault.io import _formats
from railfault.io._table_signals import table_variables
from railfault.io.files import ReadError, empty_array, reading
from railfault.io.recording import RATE_TOLERANCE, Recording, Variable, refuse_gaps, sample_of
from railfault.io.speed import SpeedSource, is_speed_title
from railfault.io.tables.table import Table
from railfault.io.tables.text import SHEET_SUFFIXES, TEXT_SUFFIXES, Text
from railfault.io.tables.titles import name_and_unit

# In these, several variables are not known to be channels of one recording.
_WORKSPACES = (".mat", ".npz", ".npy")
_MOST_LISTED = 12


def read_signal(
    path: PathLike,
    *,
    channel: str | int | Sequence[str | int] | None = None,
    fs: float | None = None,
    speed: SpeedSource | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    mmap: bool = False,
) -> Recording:
    """Read CSV or other text, a spreadsheet, MAT, WAV, NPY, NPZ, TDMS or UFF58.

    Parameters
    ----------
    channel : name, number from 0, or a list of them, optional
        By default all channels. A MAT or NPZ file with several arrays needs a name, such as
        ``"bearing.gs"``, or ``"x[1]"`` for one row.
    fs : float, optional
        The sample rate in Hz, for a file that has none. It must not contradict the file.
    speed : SpeedSource, optional
        Where to find `rpm`. With it, a channel whose title names a speed is not vibration.
    decimal, encoding, sheet
        For tables: the decimal mark where it is ambiguous, the text's encoding, the sheet.
    mmap : bool
        Keep the samples of NPY, and of long WAV and TDMS files, on disk and in their own type.

    Raises
    ------
    ValueError
        Naming the file, the place and the mend, if anything is missing, uneven or ambiguous.
    """
    fs = None if fs is None else check.positive(fs, "fs")
    with _opened(path, decimal, encoding, sheet, mmap) as variables:
        beside = None
        if speed is not None and speed.channel is not None and speed.file is None:
            beside = _find(variables, speed.channel)
        if channel is None:
            chosen = variables if speed is None else _without_speeds(variables, beside)
            if Path(path).suffix.lower() in _WORKSPACES and len({_array_of(v) for v in chosen}) > 1:
                raise ReadError(f"it holds several arrays; choose a channel from {_listed(chosen)}")
        else:
            wanted = [channel] if isinstance(channel, (str, int, np.integer)) else channel
            chosen = [_find(variables, one) for one in wanted]
        recording = _assemble(chosen, fs, mmap)
        if speed is None or not speed.is_given:
            return recording
        times = None if speed.value is not None else chosen[0].log().times
        origin = None if times is None else float(times[0])
        if beside is not None:
            return replace(recording, rpm=speed.log_of(beside, recording, origin))
    if speed.file is None:
        return replace(recording, rpm=speed.steady_rpm())
    with _opened(speed.file, decimal, encoding, None, mmap) as variables:
        source = (
            _speed_among(variables) if speed.channel is None else _find(variables, speed.channel)
        )
        return replace(recording, rpm=speed.log_of(source, recording, origin))


@contextmanager
def _opened(
    path: PathLike, decimal: str | None, encoding: str, sheet: str | None, mmap: bool
) -> Iterator[list[Variable]]:
    readers: dict[str, Callable[[Path], list[Variable]]] = {
        **dict.fromkeys(
            TEXT_SUFFIXES + SHEET_SUFFIXES,
            lambda file: table_variables(Table(Text(file, encoding, sheet), decimal)),
        ),
        ".mat": _formats.mat_variables,
        ".npy": partial(_formats.npy_variables, mmap=mmap),
        ".npz": _formats.npz_variables,
        ".wav": partial(_formats.wav_variables, mmap=mmap),
        ".tdms": partial(_formats.tdms_variables, mmap=mmap),
        ".uff": _formats.uff_variables,
        ".unv": _formats.uff_variables,
    }
    suffix = Path(path).suffix.lower()
    with reading(path, f"a {suffix} file") as file:
        if suffix not in readers:
            raise ReadError(f"its type is unknown; the name must end in one of {' '.join(readers)}")
        variables = readers[suffix](file)
        if not variables:
            raise ReadError("it holds no samples")
        yield variables


def _without_speeds(variables: list[Variable], speed: Variable | None) -> list[Variable]:
    if speed is not None:
        # The speed may be one row of an array whose others are vibration.
        whole = [v for v in variables if v.name == _array_of(speed) != speed.name]
        rows = [_row_of(v, i) for v in whole for i in range(len(v.load()[0]))]
        variables = [v for v in variables + rows if v not in whole and v.name != speed.name]
    if not variables:
        raise ReadError("it holds only the speed")
    return [v for v in variables if not is_speed_title(v.name)] or variables


def _array_of(variable: Variable) -> str:
    return re.sub(r"\[\d+\]$", "", variable.name) if variable.is_row else variable.name


def _speed_among(variables: list[Variable]) -> Variable:
    likely = [v for v in variables if is_speed_title(v.name)] or variables
    if len(likely) > 1:
        raise ReadError(f"any of {_listed(likely)} could be the speed; choose its channel")
    return likely[0]


def _listed(variables: list[Variable]) -> str:
    names = ", ".join(repr(variable.name) for variable in variables[:_MOST_LISTED])
    return names if len(variables) <= _MOST_LISTED else f"{names}, ..."


def _find(variables: list[Variable], wanted: str | int) -> Variable:
    if not isinstance(wanted, str):
        if len(variables) == 1:
            return _row_of(variables[0], wanted)
        if 0 <= wanted < len(variables):
            return variables[wanted]
        raise ReadError(f"it has no channel {wanted}; they count from 0 to {len(variables) - 1}")
    for spelling in (
        str,
        str.lower,
        lambda name: name_and_unit(re.split(r"[./](?=[^\])]*$)", name)[-1])[0],
    ):
        matches = [v for v in variables if spelling(v.name) in (wanted, wanted.lower().strip())]
        if len(matches) > 1:
            raise ReadError(f"{wanted!r} fits {_listed(matches)}; give the full name or a number")
        if matches:
            return matches[0]
    if row := re.fullmatch(r"(.+)\[(\d+)\]", wanted):
        return _row_of(_find(variables, row[1]), int(row[2]))
    if wanted.isdecimal():
        return _find(variables, int(wanted))
    raise ReadError(f"it has no channel {wanted!r}; choose from {_listed(variables)}")


def _row_of(variable: Variable, index: int) -> Variable:
    samples, rate = variable.load()
    rows = np.atleast_2d(samples)
    if not 0 <= index < len(rows):
        raise ReadError(
            f"{variable.name!r} has no channel {index}; they count from 0 to {len(rows) - 1}"
        )
    name = f"{variable.name}[{index}]" if samples.ndim > 1 else variable.name
    return Variable(name, lambda: (rows[index], rate), is_row=samples.ndim > 1)


def _assemble(variables: list[Variable], fs: float | None, mmap: bool) -> Recording:
    names: list[str] = []
    parts: list[Array] = []
    for variable in variables:
        samples, rate = variable.load()
        if samples.dtype.kind == "c":
            raise ReadError(
                f"{variable.name!r} is complex, like a spectrum; export the time record"
            )
        if samples.shape[-1] < 2:
            raise ReadError(f"{variable.name!r} has under two samples; put one sample on each line")
        if rate is not None:
            if not 0 < rate < math.inf:
                raise ReadError(f"it states the impossible sample rate {rate:g}; mend it")
            if fs is not None and abs(rate / fs - 1) > RATE_TOLERANCE:
                raise ReadError(
                    f"{variable.name!r} is sampled at {rate:g} Hz, not the {fs:g} Hz of fs or "
                    "another channel; leave fs out, or choose channels of one rate"
                )
            fs = fs or float(f"{rate:.12g}")
        if parts and samples.shape[-1] != parts[0].shape[-1]:
            raise ReadError(f"its channels differ in length; choose from {_listed(variables)}")
        parts.append(np.atleast_2d(samples))
        for i, row in enumerate(parts[-1]):
            names.append(f"{variable.name}[{i}]" if samples.ndim > 1 else variable.name)
            refuse_gaps(row, sample_of(names[-1]))
    data = parts[0]
    if len(parts) > 1:
        shape = len(names), data.shape[1]
        data = np.concatenate(parts, out=empty_array(shape, np.result_type(*parts), mmap))
    if not mmap:
        data = np.require(check.as_float(data), requirements="W")
    return Recording(data, fs, names)
