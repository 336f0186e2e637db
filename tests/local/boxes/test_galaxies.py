import numpy as np
import pytest

from darkmap.io.groups import Subhaloes
from darkmap.io.store import read_arrays
from darkmap.io.units import Frame
from darkmap.local.boxes.galaxies import abundance_matched


@pytest.fixture
def coarse(rng):
    """A box of eight times the reference's volume, with too little light and some starless subhaloes."""
    mass = 10 ** rng.uniform(9, 14, 500_000)
    stars = np.where(mass > 1e10, mass * rng.lognormal(-6, 0.5, len(mass)), 0)
    magnitude = np.where(stars > 0, 8 - 2.5 * np.log10(stars + 1) + rng.normal(0, 0.5, len(mass)), np.inf)
    return Subhaloes(Frame(120, 1, 1, 0.7, 0.3), mass, mass, mass, stars, magnitude, mass > 0, mass > 0)


@pytest.mark.parametrize("by", ["luminosity", "stellar_mass", "halo_mass"])
def test_every_cut_has_the_references_number_density(split_files, coarse, by):
    reference = read_arrays(split_files[0])
    found = abundance_matched(coarse, reference, by)
    rank = {"luminosity": coarse.magnitude, "stellar_mass": -coarse.stellar_mass, "halo_mass": -coarse.mass}[
        by
    ]
    for limit in (-15, -16, -17):
        bright = found.magnitude < limit
        assert bright.sum() == 8 * np.sum(reference["magnitude"] < limit)
        assert rank[bright].max() < rank[~bright].min()
    if by == "stellar_mass":
        np.testing.assert_array_equal(found.stellar_mass, coarse.stellar_mass)
    else:
        for edge in (4e10, 1e11):
            assert np.sum(found.stellar_mass > edge) == 8 * np.sum(reference["stellar_mass"] > edge)


def test_starless_subhaloes_never_become_galaxies(split_files, coarse):
    coarse.stellar_mass[1000:] = 0
    assert np.isinf(
        abundance_matched(coarse, read_arrays(split_files[0]), "stellar_mass").magnitude[1000:]
    ).all()
