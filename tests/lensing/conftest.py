import pytest
from astropy.io import fits
from scipy.ndimage import gaussian_filter

from darkmap.lensing.listing import list_maps
from darkmap.lensing.reduction import reduce_maps
from darkmap.lensing.settings import MapFiles


@pytest.fixture
def maps(tmp_path, rng):
    """Gaussian maps of 2 arcmin pixels, which are stronger in the second model."""
    for model, amplitude in (("weak", 0.05), ("strong", 0.07)):
        for sight in range(12):
            (folder := tmp_path / "my [maps]" / model / f"los{sight}").mkdir(parents=True)
            for z in (0.5, 1, 2):
                kappa = amplitude * z * gaussian_filter(rng.standard_normal((48, 48)), 1)
                fits.writeto(folder / f"kappa_z{z}.fits", kappa, fits.Header({"ANGLE": 1.6}))
    return tmp_path / "my [maps]"


@pytest.fixture
def listed(maps, provenance):
    def listed(pattern="{model}/los{sight}/kappa_z{z}.fits", survey=None, **settings):
        output = maps.parent / "maps.json"
        list_maps(
            maps=MapFiles(files=f"{maps}/{pattern}", **settings),
            survey=survey,
            output=output,
            provenance=provenance,
        )
        return output

    return listed


@pytest.fixture
def reduced(listed, provenance):
    def reduced(noise=0, jobs=1, scattering=False, **settings):
        listing = listed(**settings)
        parts = [listing.with_name(f"{job}_of_{jobs}.h5") for job in range(jobs)]
        for job, part in enumerate(parts):
            reduce_maps(
                listing=listing,
                noise=noise,
                depth=5,
                scattering=scattering,
                seed=1,
                job=job,
                jobs=jobs,
                output=part,
                provenance=provenance,
            )
        return parts

    return reduced
