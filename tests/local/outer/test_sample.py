import gzip

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table

from darkmap.errors import InputError
from darkmap.fields.frames import angles, to_galactic
from darkmap.io.catalog import read_catalog, read_k_survey
from darkmap.io.download.catalogs import download_catalog
from darkmap.io.surveys import surveys_by_role
from darkmap.io.targets import read_own_columns, read_targets
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.outer.selection import OuterSurvey
from darkmap.local.survey.exclusion import exclude_distances
from darkmap.local.survey.matching import counterparts, target_redshifts

C = 299_792.458
README = """File Summary:
{rule}
 FileName  Lrecl  Records  Explanations
{rule}
table3.dat    38        3  The 2MRS catalog
{rule}

Byte-by-byte Description of file: table3.dat
{rule}
   Bytes Format Units Label  Explanations
{rule}
   1-  9  F9.5  deg   GLON   Galactic longitude
  11- 19  F9.5  deg   GLAT   Galactic latitude
  21- 26  F6.3  mag   Kcmag  Extinction-corrected 2MASS Ks isophotal magnitude
  28- 32  F5.2  mag   Ktmag  Extinction-corrected 2MASS Ks total magnitude
  34- 38  I5    km/s  cz     ? Redshift (barycentric)
{rule}
""".format(rule="-" * 80)


def table(*rows):
    return Table(rows=rows, names=("glon", "glat", "v_gsr"))


def test_galaxies_match_by_position_and_velocity_and_only_once():
    first = table((10, 50, 3000), (10.001, 50, 3000), (80, 20, 3000), (359.9999, -30, 900))
    second = table((0.0001, -30, 950), (80, 20, 5000), (10.0008, 50, 3040))
    assert counterparts(first, second).tolist() == [-1, 2, -1, 0]


def test_2mrs_is_read_as_cds_lays_it_out(serve, tmp_path):
    rows = [
        "121.17430 -21.57319  0.797  0.74  -300",
        " 90.00000  10.00000 11.700 11.50  5000",
        " 10.00000  10.00000 11.700 11.50      ",
    ]
    files = {"ReadMe": README.encode(), "table3.dat.gz": gzip.compress("\n".join([*rows, ""]).encode())}
    serve().files |= {f"/J/ApJS/199/26/{name}": content for name, content in files.items()}
    download_catalog("2mrs", path := tmp_path / "table3.dat")
    assert surveys_by_role([str(path), "kt2017"]) == ("kt2017", str(path))
    survey = read_k_survey(path)
    np.testing.assert_allclose(survey["k_mag"], [0.797, 11.7, 11.7])
    np.testing.assert_allclose(survey["v_gsr"][1:], [5248.4, np.nan], atol=0.1)
    with pytest.raises(InputError, match="both are surveys in K"):
        surveys_by_role([str(path), "2mrs"])


def test_the_real_tables_join_with_no_galaxy_twice(cf3, kt2017, two_mrs, tmp_path, provenance):
    assert surveys_by_role([str(two_mrs), str(kt2017)]) == (str(kt2017), str(two_mrs))
    sample = RedshiftSample.from_tables(read_catalog(cf3), read_k_survey(two_mrs))
    listed, measured = np.isfinite(sample.k_mag), np.isfinite(sample.modulus)
    assert (listed.sum(), measured.sum()) == (44_572, 17_647)
    m87 = SkyCoord(*angles(to_galactic(sample.direction)), unit="deg", frame="galactic").separation(
        SkyCoord(187.7059, 12.3911, unit="deg")
    )
    assert (listed & measured)[m87.arcmin < 0.5].tolist() == [True]
    fitted, usual = OuterSurvey.fitted(sample, "real"), OuterSurvey.like_2mrs()
    assert fitted.counts() == pytest.approx(usual.counts(), rel=0.02)
    sample.write(path := tmp_path / "joined.ecsv", provenance, observer=np.zeros(3), mock=False)
    np.testing.assert_allclose(
        RedshiftSample.from_tables(None, read_k_survey(path)).redshift, sample.redshift, atol=1e-7
    )


def test_a_table_of_the_form_of_cosmicflows_4(even_sky, reconstructor, tmp_path, rng, provenance):
    """It has 55,877 rows, no magnitudes and only CMB velocities, and is deep in the north alone."""
    sky = even_sky(bulk=(0, 150, 0), error=0.4)
    near = sky[np.isfinite(sky.modulus)]
    count = 55_877 - len(near)
    z = np.append(near.redshift, 0.1 * np.sqrt(rng.uniform(0.01, 1, count)))
    glon, glat = map(
        np.append,
        angles(to_galactic(near.direction)),
        (rng.uniform(0, 360, count), rng.uniform(45, 90, count)),
    )
    deep = z[-count:] - 150 * np.sin(np.radians(glat[-count:])) / C
    moduli = 5 * np.log10(C / 70 * deep * (1 + 0.7675 * deep)) + 25 + rng.normal(0, 0.48, count)
    columns = {
        "PGC": np.arange(1, 55_878),
        "Vcmb": (C * z).round(),
        "DM": np.append(near.modulus, moduli).round(3),
    }
    columns |= {"e_DM": np.append(near.error, [0.48] * count), "GLON": glon.round(4), "GLAT": glat.round(4)}
    pd.DataFrame(columns).to_csv(tmp_path / "cf4.csv", index=False)
    sky.write(tmp_path / "survey.ecsv", provenance, observer=np.zeros(3), mock=True)
    survey = read_k_survey(tmp_path / "survey.ecsv")["glon", "glat", "v_gsr", "k_mag"]
    survey.meta.clear()
    sample = RedshiftSample.from_tables(read_catalog(tmp_path / "cf4.csv", required=["dm"]), survey)
    assert abs(len(sample) - len(sky) - count) < 5
    assert OuterSurvey.fitted(sample, "cf4").counts()["distances"] > 15_000
    found = reconstructor(sample)
    np.testing.assert_allclose(found.flow(rng.uniform(-50, 50, (500, 3))).mean(axis=0), (0, 150, 0), atol=70)
    assert found.hubble == pytest.approx(70, abs=1)


@pytest.mark.parametrize(
    ("text", "mapped"),
    [
        ("name,RA,DEC,zHEL\nx,167.942,-6.944,0.02", {}),
        ("Targets\n\nname;glon;glat;V_HELIO\nx;264,021;48,253;5995,85\n", {}),
        ("name\tra\tdec\tz_cmb\nx\t11:11:46.1\t-06:56:38\t0.0212583", {}),
        ("name glon glat z\nx 264.021 48.253 0.02", {"z_helio": "z"}),
        ("name,glon,glat,v_cmb,v_gsr\nx,264.021,48.253,,5834.27", {}),
    ],
)
def test_every_frame_gives_the_same_redshift_towards_the_dipole(tmp_path, text, mapped):
    (path := tmp_path / "objects.txt").write_text(text)
    assert C * target_redshifts(read_targets(path, mapped))[1] == pytest.approx(
        [C * (1.02 * (1 + 369.82 / C) - 1)], abs=0.1
    )
    assert read_own_columns(path, mapped)["name"].tolist() == ["x"]


def test_a_redshift_without_a_frame_is_not_guessed(tmp_path):
    (path := tmp_path / "objects.csv").write_text("ra,dec,z\n100,10,0.01")
    with pytest.raises(InputError, match=r"objects.csv has no redshift whose frame.*--column z_helio=z "):
        read_targets(path, {})


def test_a_supernova_takes_the_distance_of_its_host_alone(cf3, tmp_path):
    (path := tmp_path / "mine.csv").write_text(
        "name,ra,dec,z_helio\n2011fe,210.774,54.274,0.0008\nfar,187.706,12.391,0.03"
    )
    catalog = read_catalog(cf3)
    exclude_distances(catalog, path)
    assert 50063 in catalog["pgc"][np.isnan(catalog["dm"])] and np.isnan(catalog["dm"]).sum() < 4
    assert np.isfinite(catalog["dm"][catalog["pgc"] == 41361]).all()


def test_no_row_is_lost_and_each_takes_the_frame_that_it_has(tmp_path):
    rows = [
        "name,glon,glat,z_helio,v_cmb",
        "a,NaN,NaN,NaN,",
        "b,100,0,0.01,3100",
        "c,,,,",
        "# a remark",
        "d,100,0,,2000",
        "e,100,0,-9,",
    ]
    (path := tmp_path / "objects.csv").write_text("\n".join(rows))
    np.testing.assert_allclose(
        C * target_redshifts(read_targets(path, {}))[1], [np.nan, 3100, np.nan, 2000, np.nan]
    )
    assert read_own_columns(path, {})["name"].tolist() == list("abcde")
