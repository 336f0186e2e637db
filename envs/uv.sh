#!/usr/bin/env bash
# Prints the path of uv. Where there is none, any python3 installs it in the clone's .uv.
set -euo pipefail
own=$(cd "$(dirname "$0")/.." && pwd)/.uv
cd / # within the clone, pyenv would look for the Python of .python-version
if uv --version &>/dev/null; then
    command -v uv
elif "$own/bin/uv" --version &>/dev/null ||
    { python3 -m venv --clear "$own" && "$own/bin/pip" install --quiet --only-binary :all: uv; } >&2; then
    echo "$own/bin/uv"
else
    echo "darkmap is installed with uv, which python3 could not fetch. Install uv, or python3's venv module." >&2
    exit 1
fi
