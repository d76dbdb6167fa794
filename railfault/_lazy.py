"""Loads a package's public names on first use, from the list in its ``__init__.pyi``."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any


def attach(package: str, init_file: str) -> tuple[Callable[[str], Any], Callable[[], list], list]:
    """Return the package's ``__getattr__``, ``__dir__`` and ``__all__``."""
    homes = {
        alias.name: statement.module
        for statement in ast.parse(Path(init_file).with_suffix(".pyi").read_bytes()).body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f".{homes[name] or name}", package)
        value = getattr(module, name) if homes[name] else module
        setattr(sys.modules[package], name, value)
        return value

    return load, lambda: sorted(homes), sorted(name for name, home in homes.items() if home)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}: install railfault with its '{extra}' extra, "
            f"railfault[{extra}]",
            name=error.name,
        ) from None
