import subprocess
import sys

import pytest

# In a process of its own, whose files cannot grow past 100 kB.
SCRIPT = """
import resource, sys
from pathlib import Path
import numpy as np
from darkmap.errors import InputError
from darkmap.io import camels, products, store
from darkmap.io.provenance import record

path, cube, made = Path(sys.argv[1]), np.ones((40, 40, 40)), record({{}}, []) | {{"catalog": "", "simulation": ""}}
resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))
try:
    {write}
except InputError as error:
    print(error)
"""


@pytest.mark.parametrize(
    "write",
    [
        "store.write_arrays(path, {'cube': cube}, made)",
        "store.write_arrays(path, {'cube': cube}, made, verified=True)",
        "store.write_rows(path, ({'plane': plane} for plane in cube), 40, made)",
        "store.write_document(path, {'cube': cube}, made)",
        "products.write_cubes(path, {'CUBE': products.Layer(cube, 'A cube.')}, 40, made)",
        "camels.write_maps(path, [cube], 40)",
    ],
)
def test_a_write_without_room_is_named_and_keeps_the_old_file(tmp_path, write):
    (path := tmp_path / "result").write_text("old")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT.format(write=write), path], capture_output=True, text=True
    )
    assert done.returncode == 0 and f"no room on the disk for {path}" in done.stdout, done.stderr
    assert [*tmp_path.iterdir()] == [path] and path.read_text() == "old"
