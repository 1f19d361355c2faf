#!/bin/sh
# Creates a virtual environment with a build of torch that needs no CUDA.
# Usage: [PYTHON=python3.12] create-venv.sh FOLDER
set -eu
venv=$1
python=${PYTHON:-python3}
torch=2.13.0

if ! "$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
    echo "dwell needs Python 3.11 or later, up to 3.13, and $python is $("$python" -V 2>&1 || true)." >&2
    echo "Install one from python.org or your package manager, then run: make demo PYTHON=python3.13" >&2
    exit 1
fi
# Python is asked, since it may be an Intel build on a newer Mac.
if [ "$("$python" -c 'import platform; print(platform.system(), platform.machine())')" = "Darwin x86_64" ]; then
    echo "dwell cannot run on an Intel Mac, or with an Intel build of Python: torch has no build for it." >&2
    echo "Use Linux, a container, or an arm64 Python on Apple silicon." >&2
    exit 1
fi
if ! "$python" -m venv "$venv"; then
    echo "Python cannot make a virtual environment. On Debian or Ubuntu: apt install python3-venv" >&2
    exit 1
fi

install() { "$venv/bin/python" -m pip install --quiet --no-compile "$@"; }

echo "Installing dwell's dependencies into $venv. This takes a minute or two, once."
if [ "$(uname)" = Linux ]; then
    # PyPI's torch for Linux brings gigabytes of CUDA. pip's own sources come first, for mirrors.
    install --no-deps "torch==$torch+cpu" 2>/dev/null ||
        install --no-deps "torch==$torch+cpu" --index-url https://download.pytorch.org/whl/cpu
fi
