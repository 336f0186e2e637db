#!/usr/bin/env bash
# Builds the peers' environment in the given folder. Pylians needs an old NumPy and Cython, and so an old Python.
set -euo pipefail
uv=$("$(dirname "$0")/../envs/uv.sh")
"$uv" venv --quiet --seed --python "${PEER_PYTHON:-3.12}" "$1"
pip=("$1/bin/python" -m pip --quiet)
"${pip[@]}" install 'numpy<2' 'Cython<3' setuptools wheel scipy h5py pyfftw hdf5plugin illustris-python pysco-nbody
"${pip[@]}" download --no-deps --no-build-isolation --no-binary Pylians --dest "$1" Pylians==0.12
tar -xzf "$1"/[Pp]ylians-0.12.tar.gz -C "$1"
find "$1"/[Pp]ylians-0.12 -name '*.pyx' -exec touch {} + # the C files that it ships are stale
"${pip[@]}" install --no-deps --no-build-isolation "$1"/[Pp]ylians-0.12
