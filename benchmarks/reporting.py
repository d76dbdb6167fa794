"""Markdown tables, and the machine that they came from."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

import railfault as rf


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def machine():
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    found = re.search(r"cpu family\s*: (\d+)\n.*\nmodel name\s*: (.*)", info)
    cpu = f"{found[2]} (family {found[1]})" if found else platform.processor()
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    simd = rf.build_info()["simd"]
    return f"Machine: {cpu}, {simd}, Python {platform.python_version()}, {packages}."
