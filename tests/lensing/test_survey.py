import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

from darkmap.errors import InputError
from darkmap.io.store import read_arrays
from darkmap.lensing.settings import Lensing, Survey
from darkmap.lensing.survey import read_n_of_z, survey_bins

Z = np.arange(0.01, 3, 0.02).round(2)
COUNTS = np.exp(-0.5 * ((Z - np.array([[0.6], [1.2]])) / 0.15) ** 2)
ROWS = [[f"{value:.6g}" for value in row] for row in np.c_[Z, COUNTS.T]]


def text(separator, header="", rows=ROWS):
    return header + "\n".join(map(separator.join, rows))


@pytest.mark.parametrize(
    "content",
    [
        text(" ", "# DES Y3 sources\n"),
        text(",", "z,bin1,bin2\n"),
        text("\t", "My survey\n\n# Z_MID\tA\tB\n", ROWS[::-1]),
        text(";", "Redshift;near;far\n").replace(".", ","),
        None,
    ],
    ids=["bare", "csv", "titled", "european", "fits"],
)
def test_n_of_z_is_read_as_surveys_and_users_save_it(tmp_path, content):
    if content:
        (path := tmp_path / "nz.txt").write_text(content)
    else:
        table = Table([Z - 0.01, Z + 0.01, *COUNTS], names=["Z_LOW", "Z_HIGH", "BIN1", "BIN2"])
        other, sources = fits.table_to_hdu(Table({"x": [1]})), fits.BinTableHDU(table, name="nz_source")
        fits.HDUList([fits.PrimaryHDU(), other, sources]).writeto(path := tmp_path / "nz.fits")
    redshifts, counts = read_n_of_z(path)
    np.testing.assert_allclose(redshifts, Z)
    np.testing.assert_allclose(counts, COUNTS / COUNTS.sum(axis=1, keepdims=True), rtol=1e-5)


@pytest.mark.parametrize(
    ("content", "galaxies", "planes", "message"),
    [
        (text(" "), 2, (2,), "Add source redshifts between 0.35 and"),
        (text(" "), (1, 2, 3), (1,), "has 2 bins, but lensing.survey.galaxies has 3"),
        (text(" ", "z far near\n", [[z, far, near] for z, near, far in ROWS]), 2, (1,), "the nearest first"),
        (text(" ", "z1 b c\n"), 2, (1,), "needs a column z"),
        ("0.5 0\n1 0", 2, (1,), "is empty"),
    ],
    ids=["planes", "count", "order", "header", "empty"],
)
def test_a_survey_that_cannot_be_mocked_is_refused(tmp_path, content, galaxies, planes, message):
    (path := tmp_path / "nz.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        survey_bins(Survey(n_of_z=path, galaxies=galaxies, ellipticity=0.26), planes)


def test_bins_get_their_sources_and_their_own_noise(tmp_path, maps, reduced):
    (path := tmp_path / "nz.txt").write_text("z a b\n0.5 1 0\n1 3 0\n1.5 0 0\n2 0 7")
    survey = Survey(n_of_z=path, galaxies=(1e-4, 4e-4), ellipticity=0.26)
    clean, noisy = (dict(read_arrays(reduced(noise, survey=survey)[0]).values) for noise in (0, 1))
    means = [fits.getdata(maps / f"strong/los0/kappa_z{z}.fits").mean() for z in (0.5, 1, 2)]
    np.testing.assert_allclose(
        clean["mean"][0, 0, :2], [means[0] / 4 + 3 * means[1] / 4, means[2]], rtol=1e-3
    )
    # The finest starlet scale has 0.891 of white noise's deviation, and a pixel has 4 square arcminutes.
    expected = 0.891 * 0.26 / np.sqrt(4 * np.array(survey.galaxies))
    np.testing.assert_allclose(noisy["rms"][..., :2, 0].mean(axis=(0, 1)), expected, rtol=0.02)
    assert Lensing(survey=survey).noise == (1,)


def test_rows_of_unequal_width_count_by_their_edges(tmp_path):
    (path := tmp_path / "nz.csv").write_text("z_low,z_high,n\n0.8,2,1\n0.4,0.6,1\n0.6,0.8,1")
    redshifts, shares = read_n_of_z(path)
    assert shares[0] @ redshifts == pytest.approx(1.2)
