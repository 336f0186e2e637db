"""Maps of the dark matter around the Milky Way, from simulations and galaxy catalogues."""

import os

# Idle OpenBLAS threads would otherwise spin, and take the cores from the next kernel.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")

__version__ = "0.1.0"
