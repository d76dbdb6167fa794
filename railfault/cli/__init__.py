"""The ``railfault`` command. Each subcommand is a module, imported only when it runs."""

import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from railfault.cli._arguments import build_parser

USER_ERRORS = (ValueError, TypeError, OSError, ImportError, MemoryError)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 1 if anything could not be read or done."""
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has "‰"
    try:
        command = import_module(f"railfault.cli._{args.command.replace('-', '_')}")
        return import_module("railfault.cli._output").run(command.run, args)
    except BrokenPipeError:
        return 1
    except USER_ERRORS as error:
        complain(describe(error))
        return 1
    except KeyboardInterrupt:
        return 130


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).split()) or type(error).__name__


def printable(text: str) -> str:
    """Control characters in a label or file name must not reach the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def complain(message: str) -> None:
    print(f"railfault: {printable(message)}", file=sys.stderr)
