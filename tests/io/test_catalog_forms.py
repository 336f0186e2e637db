"""One catalogue, in the units, frames, equinoxes and formats in which catalogues are published."""

import numpy as np
import pandas as pd
import pytest
from astropy import constants, units
from astropy.coordinates import FK4, FK5, SkyCoord
from astropy.io import fits
from astropy.table import Table

from darkmap.errors import InputError
from darkmap.io.catalog import read_catalog

COLUMNS = ["glon", "glat", "dm", "e_dm", "v_gsr", "b_mag"]
LIGHT = constants.c.to_value("km/s")


def galaxies(rng, count=40):
    limits = (1, -80, 27, 0.1, 200, 9), (359, 80, 33, 0.5, 3000, 16)
    return pd.DataFrame(rng.uniform(*limits, (count, 6)), columns=COLUMNS)


def sky_of(true):
    return SkyCoord(true["glon"].values, true["glat"].values, unit="deg", frame="galactic")


def velocities(true):
    direction = sky_of(true).cartesian.xyz.value
    helio = true["v_gsr"] - np.array([11.1, 251, 7.25]) @ direction
    apex = SkyCoord(264.021, 48.253, unit="deg", frame="galactic").cartesian.xyz.value
    return {"Vgsr": true["v_gsr"], "HV": helio, "Vcmb": helio + 369.82 * apex @ direction}


def described(true, rng):
    """Return columns as a name, a unit, a description and the values."""

    def one(options):
        return options[rng.integers(len(options))]

    sky, distance = sky_of(true), 10 ** (true["dm"] / 5 - 5)
    names, frame, words = one(
        [
            (("GLON", "GLAT"), "galactic", "Galactic"),
            (("GLON", "GLAT"), "supergalactic", "Supergalactic"),
            (("SGL", "SGB"), "supergalactic", "Supergalactic"),
            (("RA", "Dec"), "icrs", "ICRS at epoch J2015.5"),
            (("RA", "Dec"), FK4(equinox="B1950"), "(B1950)"),
            (("RAJ2000", "DEJ2000"), FK4(equinox="B1900"), "(1900)"),
            (("RA", "Dec"), FK5(equinox="J1975"), "equinox J1975"),
        ]
    )
    angles = sky.transform_to(frame).spherical
    unit = one(["deg", "rad", *["h"] * names[0].startswith("RA")])
    columns = [
        (names[0], unit, f"{words} longitude", angles.lon.to_value(units.hourangle if unit == "h" else unit)),
        (names[1], "deg", f"{words} latitude", angles.lat.deg),
        one(
            [
                ("DM", "mag", "", true["dm"]),
                ("Dist", "Mpc", "", distance),
                ("Dist", "kpc", "", 1e3 * distance),
            ]
        ),
        one([("e_DM", "mag", "", true["e_dm"]), ("e_Dist", "%", "", true["e_dm"] * 20 * np.log(10))]),
        ("Bmag", "mag", "Total B magnitude", true["b_mag"]),
    ]
    name, words = one([("Vgsr", "Galactocentric"), ("HV", "Heliocentric"), ("Vcmb", "CMB frame")])
    unit, factor = one([("km/s", 1), ("m/s", 1e3)])
    return [*columns, (one([name, "cz", "Vgsr"]), unit, f"{words} velocity", velocities(true)[name] * factor)]


def write(columns, folder, form):
    table = Table()
    for name, unit, words, values in columns:
        table[name] = np.asarray(values)
        table[name].unit, table[name].description = unit, words
    if form in ("ecsv", "vot", "fits"):
        table.meta |= {f"TCOMM{at}": column[2] for at, column in enumerate(columns, 1) if form == "fits"}
        table.write(folder / f"t.{form}", format={"vot": "votable"}.get(form))
        return folder / f"t.{form}"
    rows = table.to_pandas().to_csv(sep="\t" if form == "vizier" else ";", header=False, index=False)
    names, stated, words, _ = zip(*columns)
    if form == "vizier":
        top = "".join(f"#Column\t{name}\t(F9.4)\t{text}\n" for name, text in zip(names, words))
        groups = "#Table\tgroups:\nNest\tDM\n \tmag\n----\t--\n1\t30\n\n#Table\tgalaxies:\n"
        text = (
            groups
            + top
            + "".join("\t".join(row) + "\n" for row in (names, stated, ["---"] * len(names)))
            + rows
        )
    else:
        titles = [f"{name} [{unit}]" for name, unit in zip(names, stated)]
        text = f"My galaxies\n{';'.join(titles)}\n{';'.join(words)}\n{rows.replace('.', ',')}"
    (folder / "t.txt").write_text(text, newline="\r\n")
    return folder / "t.txt"


def assert_same(path, true, **options):
    np.testing.assert_allclose(read_catalog(path, **options).to_pandas()[COLUMNS], true, rtol=1e-5, atol=2e-3)


@pytest.fixture
def true(rng):
    return galaxies(rng)


@pytest.fixture
def saved(tmp_path, true):
    """Write a CSV file of these columns, and of the true ones that are not dropped."""

    def save(dropped, columns, above=""):
        rows = true.drop(columns=dropped.split()).assign(**columns)
        (tmp_path / "t.csv").write_text(above + rows.to_csv(index=False))
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize("form", ["ecsv", "vot", "fits", "vizier", "spreadsheet"])
@pytest.mark.parametrize("seed", range(8))
def test_random_units_frames_and_equinoxes_read_back_the_same(tmp_path, form, seed):
    true = galaxies(rng := np.random.default_rng([seed, len(form)]))
    assert_same(write(described(true, rng), tmp_path, form), true)


def test_a_user_can_state_units_and_equinoxes(saved, true):
    old = sky_of(true).fk4
    columns = {
        "a": old.ra.hour,
        "d": old.dec.deg,
        "r": 0.7 * 10 ** (true["dm"] / 5 - 5),
        "z": velocities(true)["Vcmb"] / LIGHT,
    }
    mapped = {"ra": "a [hour, B1950]", "dec": "d", "dist": "r [Mpc/h]", "v_cmb": "z [redshift]"}
    assert_same(path := saved("glon glat dm v_gsr", columns), true, mapped=mapped, h=0.7)
    with pytest.raises(InputError, match=r"look like redshifts.*v_cmb=z \[redshift\]"):
        read_catalog(path, mapped=mapped | {"v_cmb": "z"})


@pytest.mark.parametrize(
    ("names", "above"),
    [(("RA (B1950)", "Dec (B1950)"), ""), (("RA1950", "DE1950"), ""), (("RA", "Dec"), "# Equinox: 1950.0\n")],
)
def test_an_equinox_in_a_title_or_a_comment(saved, true, names, above):
    old = sky_of(true).fk4
    assert_same(saved("glon glat", dict(zip(names, (old.ra.deg, old.dec.deg))), above), true)


def test_an_equinox_in_a_fits_header(saved, true, tmp_path):
    old = sky_of(true).fk4
    Table.read(saved("glon glat", {"RAdeg": old.ra.deg, "DEdeg": old.dec.deg})).write(
        path := tmp_path / "t.fits"
    )
    fits.setval(path, "EQUINOX", value=1950.0, ext=1)
    assert_same(path, true)


def test_a_unit_inside_the_values_outranks_the_title(saved, true):
    sky, distance = sky_of(true).icrs, 10 ** (true["dm"] / 5 - 5)
    columns = {
        "RA [deg]": sky.ra.to_string("hour", precision=4),
        "Dec": [f"{one}\N{DEGREE SIGN}" for one in sky.dec.deg],
    }
    columns["Dist [Mpc]"] = [f"{1e3 * one} kpc" if one < 10 else f"{one}" for one in distance]
    assert_same(saved("glon glat dm", columns), true)
    with pytest.raises(InputError, match="hours or in degrees"):
        read_catalog(saved("glon glat dm", columns | {"RA [deg]": sky.ra.to_string("hour", sep=":")}))


def test_hyperleda_needs_no_option(saved, true):
    sky = sky_of(true).icrs
    columns = {
        "al2000": sky.ra.hour,
        "de2000": sky.dec.deg,
        "v": velocities(true)["HV"],
        "bt": true["b_mag"] + 0.2,
    }
    assert_same(
        saved(" ".join(COLUMNS), columns | {"ag": 0.2, "mod0": true["dm"], "e_mod0": true["e_dm"]}), true
    )


def test_rules_between_and_after_the_rows_are_skipped(true, tmp_path):
    header, *rows = true.to_csv(sep="|", index=False).splitlines()
    rule = "|".join(["-----"] * 6)
    (tmp_path / "t.txt").write_text("\n".join([rule, header, rule, *rows[:9], "=" * 30, *rows[9:], rule]))
    assert_same(tmp_path / "t.txt", true)


def test_two_tables_that_are_alike_are_refused(true, tmp_path):
    (tmp_path / "t.tsv").write_text(("#Table\tone:\n" + true.to_csv(sep="\t", index=False)) * 2)
    with pytest.raises(InputError, match="holds 2 tables"):
        read_catalog(tmp_path / "t.tsv")


def test_columns_that_say_the_same_must_agree_unless_one_is_chosen(saved, true):
    old, distance = sky_of(true).fk4, 10 ** (true["dm"] / 5 - 5)
    for columns, size, mapped in (
        ({"RA": old.ra.deg, "Dec": old.dec.deg}, "degrees", {"glon": "glon", "glat": "glat"}),
        ({"Dist": 0.75 * distance}, "0.62 mag", {"dm": "dm"}),
        ({"HV": velocities(true)["Vcmb"]}, "km/s", {"v_gsr": "v_gsr"}),
    ):
        with pytest.raises(InputError, match=f"should say the same.*{size}"):
            read_catalog(path := saved("", columns))
        assert_same(path, true, mapped=mapped)
    sky = sky_of(true).icrs
    assert_same(
        saved("", {"RA": sky.ra.deg, "Dec": sky.dec.deg, "Dist": distance, "HV": velocities(true)["HV"]}),
        true,
    )


def test_a_flag_is_no_error_but_exact_distances_are_allowed(saved, true):
    for flag in (np.arange(40) % 2, (np.arange(40) > 30) * 0.3):
        with pytest.raises(InputError, match="is a flag"):
            read_catalog(saved("", {"e_dm": flag}))
    assert_same(saved("", {"e_dm": 0}), true.assign(e_dm=0))


def test_text_in_utf_16_is_named(true, tmp_path):
    true.to_csv(tmp_path / "t.txt", encoding="utf-16")
    with pytest.raises(InputError, match=r"UTF-16.*Save it as CSV in UTF-8"):
        read_catalog(tmp_path / "t.txt")


@pytest.mark.parametrize("form", ["ecsv", "vot", "fits", "vizier", "spreadsheet"])
@pytest.mark.filterwarnings("ignore")
def test_a_garbled_file_gives_a_table_or_a_message(tmp_path, true, rng, form):
    content, messages = (path := write(described(true, rng), tmp_path, form)).read_bytes(), 0
    for at in rng.integers(900, size=25):
        path.write_bytes(
            content[:at] + rng.choice([b'"', b"[", b"\n", b": ", b"\xff", b"1e999"]) + content[at + 9 :]
        )
        try:
            assert read_catalog(path).colnames[:7] == ["pgc", *COLUMNS]
        except InputError as error:
            messages += path.name in str(error)
    assert messages


@pytest.mark.parametrize(
    ("name", "frame", "words"),
    [
        ("Vcmb", "Vcmb", "Heliocentric velocity converted to the CMB frame"),
        ("Vgsr", "Vgsr", "Velocity in the Galactic standard of rest, from the heliocentric one"),
        ("HV", "Vgsr", "Velocity in the Galactic rest frame"),
        ("HV", "HV", "Radial velocity (for Local Group members from another survey)"),
    ],
)
def test_a_description_of_a_velocity_is_read_for_its_meaning(saved, true, name, frame, words):
    assert_same(saved("v_gsr", {name: velocities(true)[frame]}, f"# {name}: {words}\n"), true)


@pytest.mark.parametrize(
    ("words", "frame"),
    [
        ("Epoch: B1950.0", "fk4"),
        ("RADESYS FK4", "fk4"),
        ("Coordinates (Huchra et al. 2000) are B1950", "fk4"),
        ("Dec: Declination (1950)", "fk4"),
        ("RA: precessed from B1950 to J2000", "icrs"),
        ("Positions from Zwicky (1950), at epoch J2016.0", "icrs"),
    ],
)
def test_a_remark_on_the_equinox_is_read_for_its_meaning(saved, true, words, frame):
    sky = sky_of(true).transform_to(frame)
    assert_same(saved("glon glat", {"RA": sky.ra.deg, "Dec": sky.dec.deg}, f"# {words}\n"), true)


def test_units_and_corrections_that_are_stated_in_words(saved, true):
    distance = 0.75 * 10 ** (true["dm"] / 5 - 5)
    columns = {"Dist [Mpc]": distance, "e_Dist": distance * true["e_dm"] * np.log(10) / 5, "Ab": 0.3}
    above = "# Dist [Mpc]: in h^-1^Mpc\n# e_Dist: its error in Mpc/h\n# b_mag: corrected for Galactic extinction\n"
    assert_same(saved("dm e_dm", columns, above), true)


def test_a_placeholder_for_a_redshift_is_no_velocity(saved, true):
    mapped = {"v_helio": "z [redshift]"}
    assert np.isnan(read_catalog(saved("v_gsr", {"z": [-99, *[0.005] * 39]}), mapped=mapped)["v_gsr"][0])
    with pytest.raises(InputError, match=r"line 2: z = .* is outside"):
        read_catalog(saved("v_gsr", {"z": [-5, *[0.005] * 39]}), mapped=mapped)
