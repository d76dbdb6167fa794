"""Errors that name the file, and writes that are whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from railfault._typing import PathLike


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
        # On a damaged file, the format libraries raise nearly every kind of exception.
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise ValueError(
            f"{path}: damaged, truncated or not {kind} ({cause}); copy or export it again"
        ) from error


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
