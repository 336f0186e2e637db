import numpy as np

from darkmap.fields.shells import angular_power, column_densities, degrade
from darkmap.local.maps.realizations import Sums
from darkmap.local.settings import Sky

SKY = Sky(nside=8, edges=(1, 4, 8, 30), coarse_nsides=(2, 4, 4))


def test_streamed_statistics_equal_those_of_the_stack_however_it_is_split(rng):
    density = rng.lognormal(0, 1, (21, 16, 16, 16)).astype(np.float32)
    jobs = []
    for part in np.split(density, [1, 19]):
        jobs.append(Sums.combine(SKY, 16))
        jobs[-1].add(np.log10(part), part)
    sums = Sums.combine(SKY, 16, (job.totals for job in jobs))

    columns = column_densities(density, 16, (1, 4, 8), 8).astype(float)
    for name, stack in {"log_density": np.log10(density), "log_column": np.log10(columns)}.items():
        np.testing.assert_allclose(
            sums.moments(name), [stack.mean(axis=0), stack.std(axis=0, ddof=1)], atol=1e-6
        )
    coarse = np.log10(degrade(columns[:, 0], 2)).std(axis=0, ddof=1)
    np.testing.assert_allclose(sums.moments("log_coarse")[1][0], coarse.repeat(4), atol=1e-6)
    power = np.mean([angular_power(sky, 8) for sky in columns[:, 1] - columns[:, 1].mean(axis=0)], axis=0)
    np.testing.assert_allclose(sums.scatter_power()[1], power, rtol=1e-3)
