#!/usr/bin/env bash
# Tests on the oldest declared dependencies with the first Python, and the newest with the second.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet . "$work/source"
cd "$work/source"

check() {
    "$1" -m venv --clear ../venv
    ../venv/bin/python tools/requirements.py test "${@:2}" >../requirements.txt
    ../venv/bin/pip install --quiet --requirement ../requirements.txt --editable .
    ../venv/bin/python --version
    ../venv/bin/pip list | grep -E '^(numpy|scipy|scikit-learn|pandas) '
    ../venv/bin/python -m pytest -q
}
check "$1" --oldest
check "${2:-$1}"
