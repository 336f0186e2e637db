import numpy as np
from astropy.cosmology import FlatLambdaCDM

from darkmap.fields import redshifts
from darkmap.fields.cubes import embedded
from darkmap.fields.frames import LOCAL_GROUP, angles, to_galactic


def test_distances_are_astropys_and_velocities_multiply_redshifts(rng):
    z, speed = rng.uniform(0.001, 0.3, 50), rng.normal(0, 500, 50)
    distance = FlatLambdaCDM(100, redshifts.OMEGA_M).comoving_distance(z).value
    np.testing.assert_allclose(redshifts.comoving_distance(z), distance, rtol=1e-4)
    np.testing.assert_allclose(redshifts.cosmological_redshift(distance), z, rtol=1e-4)
    observed = (1 + z) * (1 + speed / 299_792.458) - 1
    np.testing.assert_allclose(redshifts.peculiar_velocity(observed, distance), speed, atol=0.1)
    np.testing.assert_allclose(redshifts.unshifted(observed, speed), z)


def test_the_local_group_moves_as_planck_has_it():
    assert abs(np.linalg.norm(LOCAL_GROUP) - 620) < 20
    np.testing.assert_allclose(angles(to_galactic(LOCAL_GROUP)), (271.9, 29.6), atol=4)


def test_an_embedded_cube_keeps_its_mass_and_leaves_the_rest(rng):
    outer, inner = np.zeros((8, 8, 8, 2)), rng.random((6, 6, 6, 2))
    np.testing.assert_allclose(
        embedded(outer, 80, inner, 33).sum((0, 1, 2)) * 10**3, inner.sum((0, 1, 2)) * 5.5**3
    )
    both = embedded(outer + 1, 80, 0 * inner + 3, 33)
    np.testing.assert_allclose([both[0, 0, 0], both[4, 3, 4], both[5, 4, 4]], [[1] * 2, [3] * 2, [2.3] * 2])
