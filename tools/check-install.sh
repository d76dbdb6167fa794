#!/usr/bin/env bash
# Installs the last commit from an sdist, a wheel and a git URL, and runs the demo from each.
set -euo pipefail
python=$1
repository=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$repository" source
"$python" -m venv builder
builder/bin/pip install --quiet build
builder/bin/python -m build --outdir dist source >build.log 2>&1 || { cat build.log; exit 1; }
for origin in dist/*.tar.gz dist/*.whl "git+file://$repository"; do
    "$python" -m venv --clear user
    user/bin/pip install --quiet "$origin"
    user/bin/railfault demo | grep "bogie missed faults" >/dev/null
    echo "the demo runs from $origin"
done
