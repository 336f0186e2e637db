import numpy as np
import pytest

from darkmap.io.labels import read_labels
from darkmap.simulate.baryons import paint_baryons
from darkmap.simulate.cosmology import matter_power
from darkmap.simulate.hypercube import FIXED, design_suite, run_box, suite_power
from darkmap.simulate.settings import Cosmology, Hypercube

FIDUCIAL = {"Omega_m": 0.3, "sigma_8": 0.8, "A_SN1": 1, "A_AGN1": 1, "A_SN2": 1, "A_AGN2": 1}


def test_each_stratum_of_each_parameter_has_one_simulation(tmp_path):
    design_suite(hypercube=Hypercube(simulations=20), subset="LH", output=tmp_path / "labels.txt")
    labels = read_labels(tmp_path / "labels.txt", "LH")
    for name, edges in {"Omega_m": np.linspace(0.1, 0.5, 21), "A_AGN1": np.geomspace(0.25, 4, 21)}.items():
        assert np.all(np.histogram(labels[name], edges)[0] == 1)


@pytest.mark.parametrize("omega_m", [0.11, 0.42])
def test_the_interpolated_power_is_cambs(omega_m):
    k = np.geomspace(0.25, 30, 50)
    exact = matter_power(Cosmology(omega_m=omega_m, sigma_8=0.7, **FIXED))(k)
    np.testing.assert_allclose(suite_power(omega_m, 0.7)(k), exact, rtol=0.01)


@pytest.mark.parametrize("flavour", ["thermal", "jets"])
def test_baryons_are_conserved_and_respond_to_each_feedback_parameter(rng, flavour):
    dark = run_box(Hypercube(flavour="none", particles=32, box=12), FIDUCIAL, rng)["dark_matter"]

    def painted(**changes):
        return paint_baryons(*dark.values(), 12, FIDUCIAL | changes, 0.049, flavour, np.random.default_rng(1))

    usual = painted()
    assert sum(kind["mass"].sum() for kind in usual.values()) == pytest.approx(
        0.049 * 2.775e11 * 12**3, rel=1e-3
    )
    for name in ("A_SN1", "A_AGN1"):
        assert len(painted(**{name: 4})["stars"]["mass"]) < 0.9 * len(usual["stars"]["mass"])
    for name in ("A_SN2", "A_AGN2"):
        assert np.log(painted(**{name: 2})["gas"]["energy"]).mean() > np.log(usual["gas"]["energy"]).mean()
