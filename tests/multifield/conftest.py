import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from darkmap.multifield.settings import Source


@pytest.fixture(scope="session")
def write_suite(tmp_path_factory):
    """Write lognormal maps whose logarithm has the deviation `Omega_m`. `sigma_8` leaves no trace."""

    def write(simulations=60, *, seed=0, smoothing=(0, 0), pixels=16):
        folder, rng = tmp_path_factory.mktemp("suite"), np.random.default_rng(seed)
        labels = rng.uniform((0.1, 0.6), (0.5, 1.0), (simulations, 2))
        noise = gaussian_filter(
            rng.standard_normal((15 * simulations, pixels, pixels)), (0, *smoothing), mode="wrap"
        )
        maps = 10 ** (4 + noise / noise.std() * labels[:, 0].repeat(15)[:, None, None])
        np.save(folder / "Maps_T_toy_LH_z=0.00.npy", maps.astype(np.float32))
        np.save(folder / "Maps_Mstar_toy_LH_z=0.00.npy", np.where(maps > 2e4, maps, 0))
        np.savetxt(folder / "params.txt", labels, header="Omega_m sigma_8")
        held = simulations // 4
        return Source(
            label="toy", folder=folder, name="toy", labels=folder / "params.txt", validation=held, test=held
        )

    return write
