import numpy as np

from darkmap.io.snapshot import open_snapshot
from darkmap.io.store import read_arrays
from darkmap.local.boxes.gridding import assign


def test_a_downloaded_box_is_gridded_and_its_key_is_stored_nowhere(fresh, tng, box):
    api, _ = tng
    chunk = "/TNG60-1/files/snapshot-99.7.hdf5?dm=Coordinates,Velocities"
    grid = "results/smoke/simulations/tng/grid_cic_1.25.h5"
    arguments = (grid, "--printshellcmds", "--config", "simulations={tng: {download: TNG60-1, grid_jobs: 3}}")
    api.faults[chunk] = [403]
    assert "refused the request" in fresh.run(*arguments, check=False)
    api.requests.clear()

    fresh.run(*arguments)

    assert next(path for path, _ in api.requests) == chunk
    mass = assign(open_snapshot(box / "snapdir_099"), range(12), 48, "cic")["mass"]
    np.testing.assert_allclose(read_arrays(fresh.folder / grid)["density"], mass / mass.mean(), rtol=1e-7)
    for path in fresh.folder.rglob("*"):
        if path.is_file():
            assert b"key-0123456789" not in path.read_bytes() and b"signed-token" not in path.read_bytes(), (
                path
            )
