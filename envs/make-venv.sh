#!/bin/sh
# usage, in the clone: make-venv.sh PYTHON FOLDER
# Makes FOLDER a virtual environment with the pins and an editable complabel, unless it is one already.
set -eu
python=$1 venv=$2

# The path counts too, because an editable install does not survive a move.
wanted=$({ cat envs/requirements.txt pyproject.toml && pwd -P; } | cksum)
if [ -x "$venv/bin/python" ] && [ "$(cat "$venv/.finished" 2>/dev/null)" = "$wanted" ]; then
    exit 0
fi

if ! reason=$("$python" envs/check_python.py 2>&1); then
    echo "error: $python cannot take the pinned packages: $reason" >&2
    for other in python3.11 python3.12 python3.13 python3.14; do
        if "$other" envs/check_python.py 2>/dev/null; then
            echo "$other on this machine can: make demo PYTHON=$other" >&2
            exit 1
        fi
    done
    echo "Python 3.11 on Linux (x86-64) works. Name it as in: make demo PYTHON=python3.11" >&2
    exit 1
fi

install() { # pip's words are shown only if it fails
    "$venv/bin/python" -m pip install --disable-pip-version-check "$@" >"$venv/pip.log" 2>&1 && return
    tail -n 30 "$venv/pip.log" >&2
    echo "error: the installation failed; $venv/pip.log has all that pip said" >&2
    exit 1
}

# pip takes a package whose installation was cut short for a whole one, so start afresh then.
if [ -e "$venv/.unfinished" ] || { [ -e "$venv/.finished" ] && [ ! -x "$venv/bin/python" ]; }; then
    rm -rf "$venv/bin" "$venv/lib" "$venv/lib64"
fi
mkdir -p "$venv"
rm -f "$venv/.finished"
touch "$venv/.unfinished"
echo "Installing the pinned packages into $venv. This takes a few minutes, once."
[ -x "$venv/bin/python" ] || "$python" -m venv "$venv"
# Most of torch's and SciPy's modules are never imported, so Python compiles them as they are needed.
install --no-compile --requirement envs/requirements.txt
# Every job imports these, and where PYTHONDONTWRITEBYTECODE is set, it would compile them each time.
for package in numpy numba llvmlite; do
    "$venv/bin/python" -m compileall -qq -x /tests/ "$venv"/lib/python*/site-packages/$package
done
PYTHONDONTWRITEBYTECODE= "$venv/bin/python" -c "import torch" # and only the part of torch that they load
install --no-deps --no-build-isolation --editable .
echo "$wanted" >"$venv/.finished"
rm "$venv/.unfinished"
