import numpy as np
import pytest

from darkmap.local.network.card import read_card
from darkmap.local.network.format_1.inflation import Inflation


@pytest.mark.parametrize("inflation", [0, 0.3])
def test_it_scales_the_scatter_of_the_log_and_moves_the_mean_halfway(rng, stored, inflation):
    numbers = read_card(stored / "local/fiducial")[0].lognormal.model_copy(update={"inflation": inflation})
    samples = np.float32(rng.lognormal(0, 0.4, (40, 1, 1, 1)) * np.ones((8, 8, 8)))
    correction = Inflation(samples, 4 * samples.mean(axis=0), 1.0, numbers)
    assert np.log(correction.first).std() == pytest.approx((1 + inflation) * np.log(samples).std(), rel=1e-4)
    assert np.mean(correction.first) == pytest.approx(2 * samples.mean(), rel=1e-4)
    np.testing.assert_allclose(correction(samples[7]), correction.first[7], rtol=1e-6)
