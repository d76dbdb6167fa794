"""Reads the files that the arguments name."""

from argparse import Namespace
from typing import Any

from railfault import io
from railfault._typing import Array, PathLike
from railfault.io.recording import RATE_TOLERANCE


def recording(
    path: PathLike, args: Namespace, fs: float | None = None, channels: list[str] | None = None
) -> tuple[Array, float, list[str]]:
    """Samples, rate and channel names. `fs` and `channels` take the place of the options."""
    read = io.read_signal(
        path, channel=channels or args.channel, fs=fs or args.fs, mmap=True, **_table_options(args)
    )
    if read.fs is None:
        raise ValueError(f"{path}: it states no sample rate; give it with --fs")
    return read.data, read.fs, read.channels


def require_like(
    path: PathLike, fs: float, channels: list[str], wanted_fs: float, n_channels: int, other: str
) -> None:
    if abs(fs / wanted_fs - 1) > RATE_TOLERANCE:
        raise ValueError(
            f"{path}: it is sampled at {fs:g} Hz, but {other} at {wanted_fs:g} Hz; "
            "use recordings of one rate"
        )
    if len(channels) != n_channels:
        raise ValueError(
            f"{path}: it has the channels {channels}, but {other} has {n_channels}; "
            "choose with --channel"
        )


def catenary_run(args: Namespace) -> "io.CatenaryRun":
    return io.read_catenary(
        args.run, units=dict(args.unit), columns=dict(args.column), **_table_options(args)
    )


def model(path: str, kind: type, made_by: str) -> Any:
    loaded = io.load(path)
    if not isinstance(loaded, kind):
        raise ValueError(
            f"{path}: it holds a {type(loaded).__name__}; use a model from 'railfault {made_by}'"
        )
    return loaded


def _table_options(args: Namespace) -> dict[str, Any]:
    return {"decimal": args.decimal, "encoding": args.encoding, "sheet": args.sheet}
