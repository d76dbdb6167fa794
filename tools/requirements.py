"""Print the requirements of an extra; with --oldest, pinned to their lowest declared versions."""

import argparse
import re
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def expand(requirements):
    for requirement in requirements:
        if own := re.fullmatch(r"railfault\[(.*)\]", requirement):
            for extra in own[1].split(","):
                yield from expand(PROJECT["optional-dependencies"][extra])
        else:
            yield requirement


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("extra")
parser.add_argument("--oldest", action="store_true")
args = parser.parse_args()
for line in expand([*PROJECT["dependencies"], f"railfault[{args.extra}]"]):
    print(re.sub(r">=(.*)", r"==\1", line) if args.oldest else line)
