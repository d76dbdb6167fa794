"""The variables in each binary format, read through its own library."""

import os
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from railfault._lazy import import_extra
from railfault._typing import Array
from railfault.io.files import LARGE_VALUES, ReadError, empty_array
from railfault.io.recording import (
    RATE_NAME,
    TIME_NAME,
    Log,
    Variable,
    rate_from_times,
    rates_disagree,
    sample_of,
)

_MAX_DEPTH = 16
_EXACT_IN_FLOAT32 = ("PCM_U8", "PCM_16", "PCM_24", "FLOAT")
_UFF_TIME_RESPONSE = 1
_UFF_TIME_AXIS = 17
_UFF_FREQUENCY_AXIS = 18


def npy_variables(path: Path, mmap: bool) -> list[Variable]:
    return _named_arrays({path.stem: np.load(path, mmap_mode="r" if mmap else None)}, sole=True)


def npz_variables(path: Path) -> list[Variable]:
    with np.load(path) as archive:
        return _named_arrays(dict(archive))


def mat_variables(path: Path) -> list[Variable]:
    from scipy.io import matlab

    if matlab.matfile_version(path)[0] < 2:
        return _named_arrays(dict(_leaves("", matlab.loadmat(path, simplify_cells=True))))
    with import_extra("h5py", "io").File(path, "r") as file:
        return _named_arrays(dict(_leaves("", _from_hdf5(file, _MAX_DEPTH))))


def _from_hdf5(node: Any, depth: int) -> Any:
    if depth == 0 or node.attrs.get("MATLAB_empty") or "MATLAB_sparse" in node.attrs:
        return None
    if hasattr(node, "items"):
        return {k: _from_hdf5(child, depth - 1) for k, child in node.items() if k[0] != "#"}
    if node.dtype.kind == "O":
        return [_from_hdf5(node.file[reference], depth - 1) for reference in node[()].flat]
    if not re.fullmatch(rb"double|single|u?int\d+", node.attrs.get("MATLAB_class", b"double")):
        return None
    values = node[()].T
    return values["real"] + 1j * values["imag"] if values.dtype.names else values


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Structs as a.b and cells as a[0]."""
    if isinstance(value, dict):
        for key, child in value.items():
            if not key.startswith("__"):
                yield from _leaves(f"{name}.{key}" if name else key, child)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype.kind == "O"):
        for index, child in enumerate(value):
            yield from _leaves(f"{name}[{index}]", child)
    else:
        yield name, np.asarray(value)


def _named_arrays(arrays: dict[str, Array], sole: bool = False) -> list[Variable]:
    """A rate or time vector serves the arrays of its own struct and of those within it."""
    arrays = {name: a.squeeze() for name, a in arrays.items() if a.dtype.kind in "fiuc"}
    clocks: dict[str, list[str]] = {}
    for name, array in arrays.items():
        parent, _, own = name.lower().rpartition(".")
        is_rate = array.ndim == 0 and re.fullmatch(RATE_NAME, own)
        if not sole and (is_rate or (array.ndim == 1 and TIME_NAME.fullmatch(own))):
            clocks.setdefault(parent, []).append(name)

    def clocks_of(name: str) -> list[str]:
        parent = name.lower().rpartition(".")[0]
        while parent and parent not in clocks:
            parent = parent.rpartition(".")[0]
        fitting = (), (max(arrays[name].shape),)
        return [clock for clock in clocks.get(parent, []) if arrays[clock].shape in fitting]

    def load_log(name: str) -> Log:
        times = [arrays[clock] for clock in clocks_of(name) if arrays[clock].ndim]
        if times:
            return Log(arrays[name], times[0].astype(float), has_unit=False)
        values, rate = load(name)
        return Log(values, rate=rate)

    def load(name: str) -> tuple[Array, float | None]:
        array = arrays[name]
        if array.ndim > 2:
            raise ReadError(f"{name!r} has shape {array.shape}; save channels by samples")
        array = array.T if array.shape[0] > array.shape[-1] else array
        rates = [
            rate_from_times(arrays[c], sample_of(c)) if arrays[c].ndim else float(arrays[c])
            for c in clocks_of(name)
        ]
        if rates_disagree(rates):
            raise ReadError(
                f"{clocks_of(name)} give different sample rates, {rates} Hz; remove one"
            )
        return array, rates[0] if rates else None

    taken = {name for names in clocks.values() for name in names}
    return [
        Variable(n, partial(load, n), partial(load_log, n))
        for n, a in arrays.items()
        if a.size > 1 and n not in taken
    ]


def wav_variables(path: Path, mmap: bool) -> list[Variable]:
    with open(path, "rb") as file:
        header = file.read(8)
    # libsndfile reads a truncated file without complaint. Streamed files leave the size at its top.
    if (
        header[:4] == b"RIFF"
        and path.stat().st_size < int.from_bytes(header[4:], "little") + 7 < 2**31
    ):
        raise ReadError("it is truncated: shorter than its header says; copy or export it again")
    with import_extra("soundfile", "io").SoundFile(path) as sound:
        dtype = "float32" if mmap and sound.subtype in _EXACT_IN_FLOAT32 else "float64"
        data = sound.read(out=empty_array((sound.frames, sound.channels), dtype, mmap))
        rate = sound.samplerate
    return [_ready(f"channel {i + 1}", samples, rate) for i, samples in enumerate(data.T)]


def tdms_variables(path: Path, mmap: bool) -> list[Variable]:
    folder = tempfile.gettempdir() if mmap and path.stat().st_size > LARGE_VALUES else None
    file = import_extra("nptdms", "io").TdmsFile.read(path, memmap_dir=folder)
    if file.file_status.incomplete_final_segment:
        raise ReadError("it is truncated in its last segment; copy or export it again")
    variables = []
    for group in file.groups():
        channels = [c for c in group.channels() if len(c) and c.dtype.kind in "fiuc"]
        clock = next((c for c in channels if TIME_NAME.fullmatch(c.name.lower())), None)
        variables += [
            Variable(f"{group.name}/{c.name}", partial(_tdms_channel, c, clock))
            for c in channels
            if c is not clock
        ]
    return variables


def _tdms_channel(channel: Any, clock: Any) -> tuple[Array, float | None]:
    properties = channel.properties
    if (
        "freq" in str(properties.get("wf_xname")).lower()
        or properties.get("wf_xunit_string") == "Hz"
    ):
        raise ReadError(f"{channel.name!r} is a spectrum; export the time record")
    if clock is not None and len(clock) == len(channel):
        return channel[:], rate_from_times(clock[:], sample_of(clock.name))
    # LabVIEW writes a step of 1 for a waveform that has no timing.
    step = properties.get("wf_increment", 1)
    return channel[:], None if step in (0, 1) else 1 / step


def uff_variables(path: Path) -> list[Variable]:
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 256))
        if not file.read().rstrip(b" \r\n\0\x1a").endswith(b"    -1"):
            raise ReadError("it is truncated: its last data set has no end mark; export it again")
    file = import_extra("pyuff", "io").UFF(str(path))
    records = [
        file.read_sets(i) for i, kind in enumerate(file.get_set_types().tolist()) if kind == 58
    ]
    return [
        Variable(r["id1"].strip() or f"record {i + 1}", partial(_uff_record, r))
        for i, r in enumerate(records)
    ]


def _uff_record(record: dict[str, Any]) -> tuple[Array, float | None]:
    name = record["id1"].strip()
    axis = record["abscissa_spec_data_type"]
    data = record["data"]
    in_time = record["func_type"] == _UFF_TIME_RESPONSE or (record["func_type"], axis) == (
        0,
        _UFF_TIME_AXIS,
    )
    if not in_time or axis == _UFF_FREQUENCY_AXIS:
        raise ReadError(
            f"{name!r} is a spectrum or other function, not a time record; export the time record"
        )
    if len(data) < record["num_pts"]:
        raise ReadError(
            f"{name!r} is truncated: {len(data)} of {record['num_pts']} samples; export it again"
        )
    data = data[: record["num_pts"]]
    if record["abscissa_spacing"]:
        return data, 1 / record["abscissa_inc"]
    return data, rate_from_times(record["x"][: len(data)], sample_of(name))


def _ready(name: str, samples: Array, rate: float) -> Variable:
    return Variable(name, lambda: (samples, rate))
