#!/usr/bin/env bash
# Locks pyproject.toml into requirements.lock, and derives the conda environments from that.
# Arguments go to `uv pip compile`: --upgrade moves the pins.
set -euo pipefail
cd "$(dirname "$0")"
uv=$(./uv.sh)
compile() { "$uv" pip compile ../pyproject.toml --python-version 3.14 --no-header --no-annotate --quiet "$@"; }

compile --universal --extra dev -o requirements.lock "$@"

conda_environment() {
    echo "# Derived from requirements.lock by lock.sh."
    echo "channels: [conda-forge]"
    echo "dependencies:"
    printf '  - %s\n' python=3.14 pip pip:
    compile --python-platform linux --constraint requirements.lock "$@" | sed 's/^/      - /'
}
conda_environment >darkmap.yaml
conda_environment --extra gpu >darkmap-gpu.yaml
