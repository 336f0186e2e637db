import numpy as np
from scipy import stats

from darkmap.local.network.format_1.noise import _white


def test_white_noise_is_gaussian_and_independent(rng):
    noise = _white((2, 50_000), rng)
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.01
    assert max(abs(np.corrcoef(values)[0, 1]) for values in (noise, noise**2)) < 0.02
