import numpy as np

from darkmap.io.store import read_arrays


def test_a_downloaded_box_is_gridded_and_its_key_is_stored_nowhere(fresh, tng, split_files):
    api, _ = tng
    chunk = "/TNG60-1/files/snapshot-99.7.hdf5?dm=Coordinates,Velocities"
    grid = "results/smoke/simulations/tng/grid_cic_1.25.h5"
    arguments = (grid, "--printshellcmds", "--config", "simulations={tng: {download: TNG60-1, grid_jobs: 3}}")
    api.faults[chunk] = [403]
    assert "refused the request" in fresh.run(*arguments, check=False)
    api.requests.clear()

    fresh.run(*arguments)

    assert next(path for path, _ in api.requests) == chunk
    np.testing.assert_array_equal(
        read_arrays(fresh.folder / grid)["density"], read_arrays(split_files[1])["density"]
    )
    for path in fresh.folder.rglob("*"):
        if path.is_file():
            assert b"key-0123456789" not in path.read_bytes() and b"signed-token" not in path.read_bytes(), (
                path
            )
