"""The files that come with the package. `benchmarks/ship.py` makes them from a run of config/shipped.yaml."""

from pathlib import Path

DATA = Path(__file__).parents[1] / "data"
MODEL, MOCK, OUTER_MOCK = DATA / "model", DATA / "mock.ecsv.gz", DATA / "mock_outer.ecsv.gz"
