"""Errors that name the file, and writes that are whole or not at all."""

import errno
import math
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from railfault._typing import Array, PathLike
from railfault._validation import all_finite

LARGE_VALUES = 2**24
# These are the system's trouble, and not the file's.
_SYSTEM_ERRORS = (errno.EMFILE, errno.ENFILE, errno.EACCES, errno.ENOSPC, errno.ENOMEM, errno.EIO)


class ReadError(ValueError):
    """A file's content is wrong or ambiguous. `reading` adds the file's name."""


@contextmanager
def reading(path: PathLike, kind: str) -> Iterator[Path]:
    with open(path, "rb") as file:
        empty = not file.read(1)
    try:
        if empty:
            raise ReadError("the file is empty")
        yield Path(path)
    except ReadError as error:
        raise ValueError(f"{path}: {error}") from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _SYSTEM_ERRORS:
            raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from error
        # On a damaged file, the format libraries raise nearly every kind of exception.
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise ValueError(
            f"{path}: damaged, truncated or not {kind} ({cause}); copy or export it again"
        ) from error


def refuse_gaps(values: Array, place: Callable[[int], str]) -> None:
    if not all_finite(values):
        where = place(int(np.isfinite(values).argmin()))
        raise ReadError(
            f"{where}: the value is empty, NaN or infinite; fill the gap, cut the record there, or "
            "choose other channels"
        )


def as_date(text: str) -> datetime:
    """From ISO 8601. A time with a zone becomes UTC."""
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a date such as 2024-01-31 or 2024-01-31T12:00") from None
    return date if date.tzinfo is None else date.astimezone(UTC).replace(tzinfo=None)


def empty_array(shape: tuple[int, ...], dtype: DTypeLike, on_disk: bool) -> Array:
    """If it is large and may be `on_disk`, in a temporary file that goes when the array does."""
    if not on_disk or math.prod(shape) < LARGE_VALUES:
        return np.empty(shape, dtype)
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, dtype, "w+", shape=shape)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it is not an ordinary file")
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(temporary, "xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
