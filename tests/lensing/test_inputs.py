import healpy
import numpy as np
import pytest
from astropy.io import fits
from click.testing import CliRunner
from lenspack.image.transforms import starlet2d

from darkmap.cli import main
from darkmap.errors import InputError
from darkmap.io.convergence import read_convergence
from darkmap.io.store import read_document
from darkmap.lensing.patterns import files
from darkmap.lensing.reduction import PAPER_PIXEL
from darkmap.lensing.representations import Reduced
from darkmap.lensing.settings import Method
from darkmap.runs.contents import content

ONE = "weak/los3/kappa_z1.fits"
PLAIN = Method(scales=(1, 5), coarse=False, nulled=False)


def test_real_files_give_their_scale_or_none(real_data):
    found = read_convergence(real_data / "lensing/lenstools/convergence_z49.fit")
    assert (found.pixel, found.redshift, found.values().shape) == (3.5 * 60 / 512, None, (512, 512))
    assert read_convergence(real_data / "lensing/cosmostat/ktng_kappa360v2.fits").pixel is None
    mice = read_convergence(real_data / "lensing/cosmostat/exp_wiener_miceDSV_true_convergence_map.fits")
    with pytest.raises(InputError, match="exactly 0 in 57%"):
        mice.values()
    assert mice.values(mice.image != 0).any()


@pytest.mark.parametrize(
    "header",
    [
        {"ANGLE": 0.2, "Z": 1.5},
        {"HIERARCH fov_in_deg": 0.2, "ZS": "1.5"},
        {"HIERARCH PHYSICALSIZE": 0.2, "ZS": 1.5, "CDELT1": 1},
        {"CDELT1": -0.05, "CDELT2": 0.05, "REDSHIFT": 1.5},
        {"CDELT1": 0.05, "CUNIT1": "Degrees", "Z": "n(z)", "ZS": 1.5},
        {"ANGLE": 0.2, "CDELT1": 2, "CUNIT1": "pixel", "Z": 1.5},
        {"CD1_1": 144, "CD2_1": 108, "CD1_2": -108, "CD2_2": 144, "CUNIT1": "arcsec", "Z": 1.5},
        {"CDELT1": 1, "CDELT2": 1, "PC1_1": -0.05, "PC2_2": 0.05, "CUNIT1": "deg", "Z": 1.5},
    ],
)
def test_each_kind_of_header_gives_the_same_scale(tmp_path, header):
    image = fits.ImageHDU(np.ones((1, 4, 4)), fits.Header(header))
    fits.HDUList([fits.PrimaryHDU(), image]).writeto(path := tmp_path / "map.fits.gz")
    found = read_convergence(path)
    assert (found.pixel, found.redshift) == pytest.approx((3, 1.5))


def test_npz_and_npy_are_read_and_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", np.ones((4, 4)), angle_deg=0.2)
    assert read_convergence(tmp_path / "a.npz").pixel == pytest.approx(3)
    np.save(tmp_path / "b.npy", np.ones((2, 4, 4)))
    np.savez(tmp_path / "c.npz", np.array([{}]))
    (tmp_path / "d.fits").write_text("no image")
    for name, cause in (("b.npy", "a file of its own"), ("c.npz", "not a FITS"), ("d.fits", "not a FITS")):
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_convergence(tmp_path / name)


def test_a_listing_pairs_the_models_and_chooses_planes(listed, maps):
    listing = read_document(listed("{model}/los{sight}/kappa_{plane}.fits", planes={"z2": 2, "z1": 1}))
    assert listing["geometry"] == {"shape": [48, 48], "pixel": 2, "redshifts": [1, 2], "bin_noise": []}
    assert listing["files"][0][1] == [f"{maps}/weak/los0/kappa_z{z}.fits" for z in (1, 2)]
    listing = read_document(listed(models=["weak", "strong"], redshifts=[2]))
    assert listing["files"][0] == [[f"{maps}/{name}/los0/kappa_z2.fits"] for name in ("weak", "strong")]
    assert read_document(listed("{model}/{box}s{sight}/kappa_z{z}.fits"))["groups"] == [0] * 12


@pytest.mark.parametrize(
    ("image", "header", "message"),
    [
        (None, {}, "model weak no map at z = 1 for the line of sight 3"),
        (np.ones((24, 24)), {"ANGLE": 0.8}, "z1.fits has .24, 24. pixels"),
        (np.ones((48, 48)), {"ANGLE": 2}, "z1.fits has pixels of 2.5 arcmin"),
        (np.ones((48, 48)), {"ANGLE": 1.6, "CDELT1": 0.5}, "or states two"),
        (np.ones((48, 48)), {}, "z1.fits does not state its pixel scale"),
        (np.ones((48, 48)), {"ANGLE": 1.6, "Z": 3}, "z = 3, but 1 was stated"),
        (np.where(np.eye(48), np.nan, 1), {"ANGLE": 1.6}, "z1.fits has 48 pixels that are NaN"),
        (np.where(np.eye(48), -1.6375e30, 1), {"ANGLE": 1.6}, "UNSEEN"),
    ],
)
def test_a_bad_map_is_named(reduced, maps, image, header, message, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    before = content(files(pattern := f"{maps}/{{model}}/los{{sight}}/*"))
    (maps / ONE).unlink()
    if image is not None:
        fits.writeto(maps / ONE, image, fits.Header(header))
    assert content(files(pattern)) != before
    with pytest.raises(InputError, match=message):
        reduced()


def test_names_that_could_be_misread_are_refused(listed, maps):
    with pytest.raises(InputError, match="has the plane 05; they have 0"):
        listed("{model}/los{sight}/kappa_z{plane}.fits", planes={"05": 0.5, "1": 1})
    with pytest.raises(InputError, match="in two ways"):
        listed("{model}/los{sight}/{box}p{plane}.fits")
    (maps / ONE).rename(maps / ONE.replace("z1", "z49"))
    with pytest.raises(InputError, match="z = 49, which its header does not confirm"):
        listed()


def test_masked_pixels_change_no_statistic(reduced, maps, rng):
    valid = rng.random((48, 48)) > 0.2
    np.save(mask := maps / "mask.npy", valid)
    before = {
        name: np.array(values) for name, values in Reduced.open(reduced(0.35, mask=mask)).parts[0].items()
    }
    with fits.open(maps / ONE, "update") as file:
        file[0].data[~valid] = np.nan
    np.testing.assert_equal(Reduced.open(reduced(0.35, mask=mask)).parts[0], before)
    assert np.all(before["values"].sum(axis=-1) == valid.sum())


def test_the_pdfs_are_the_papers_with_units_from_training_maps_alone(reduced, maps):
    data, training = Reduced.open(reduced(jobs=5)), np.arange(12) < 4
    files = np.array(read_document(maps.parent / "maps.json")["files"])
    planes = np.reshape([starlet2d(fits.getdata(path), 5)[:5] for path in files.ravel()], (12, 2, 3, 5, -1))
    units = np.sqrt(np.mean(planes[training] ** 2, axis=(0, 1, 4)))
    np.testing.assert_allclose(data.units(training)[:3, :5], units, rtol=1e-5)
    pdf, l1, moments = (
        data.feature(name, PLAIN, data.units(training))[7, 1, 2, 1] for name in ("pdf", "l1", "moments")
    )
    values, edges = planes[7, 1, 2, 1], np.linspace(-5, 5, 101)
    ratios = values / units[2, 1]
    np.testing.assert_allclose(pdf, np.histogram(ratios, edges, density=True)[0], atol=0.02)
    np.testing.assert_allclose(
        l1, 10 * np.histogram(ratios, edges, weights=abs(ratios))[0] / 48**2, atol=0.02
    )
    assert np.exp(moments[3]) == pytest.approx(np.maximum(values, 0).mean(), rel=1e-3)


def test_noise_has_the_papers_power_whatever_the_pixel(reduced):
    data = Reduced.open(reduced(100))
    assert data.units(np.ones(12, bool))[0, 0] == pytest.approx(0.890796 * 100 * PAPER_PIXEL / 2, rel=0.02)
    highest = 0.98 * np.pi / np.radians(2 / 60)
    expected = highest**2 / (2 * np.pi) * (100 * np.radians(PAPER_PIXEL / 60)) ** 2
    assert np.mean(10 ** data.joined("spectrum")[:, :, :3, -1]) == pytest.approx(expected, rel=0.08)


def test_the_starlet_command_writes_lenspacks_planes(tmp_path, rng):
    np.save(tmp_path / "map.npy", image := rng.standard_normal((20, 31)))
    result = CliRunner().invoke(
        main, ["starlet", f"{tmp_path}/map.npy", "--scales", "3", "-o", f"{tmp_path}/w.npy"]
    )
    assert result.exit_code == 0, result.output
    np.testing.assert_allclose(np.load(tmp_path / "w.npy"), starlet2d(image, 3), atol=1e-6)


def test_a_healpix_map_is_named(tmp_path):
    healpy.write_map(tmp_path / "sphere.fits", np.ones(12 * 16**2), dtype="f4")
    np.save(tmp_path / "sphere.npy", np.ones(12 * 16**2))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=r"HEALPix .* flat patch"):
            read_convergence(path)
