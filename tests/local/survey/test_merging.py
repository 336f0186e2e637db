import numpy as np
import pytest
from astropy.table import Table

from darkmap.errors import InputError
from darkmap.io.catalog import columns_of
from darkmap.local.survey.merging import with_distances
from darkmap.local.survey.sources import Sources

NAN = np.nan


def table(name, *rows):
    names = ("pgc", "glon", "glat", "dm", "e_dm", "v_gsr", "b_mag")
    return Table(np.array(rows, float), names=names, meta={"name": name, "corrections": []})


BASE = table(
    "base",
    (1, 10, 50, 30, 0.4, 700, 12),
    (2, 20, 50, 31, 0.1, 900, 13),
    (3, 30, 50, NAN, NAN, 800, 14),
    (NAN, 40, 50, NAN, NAN, 600, NAN),
)


def test_each_galaxy_is_listed_once_with_its_most_precise_distance():
    more = table(
        "mine",
        (1, 10.2, 50, 30.3, 0.1, NAN, 11),
        (2, 20, 50, 31.5, 0.3, 900, 13),
        (NAN, 30.001, 50, 29.0, 0.2, NAN, NAN),
        (9, 40, 50, 28.0, 0.2, 650, 16),
        (NAN, 30, 50, 35.0, 0.2, 7000, 17),  # behind the third
        (NAN, 70, 50, 30.0, 0.2, NAN, 17),
    )
    merged = with_distances(BASE, more)
    assert merged["dm"].tolist() == [30.3, 31, 29, 28, 35] and merged["b_mag"].tolist() == [
        12,
        13,
        14,
        16,
        17,
    ]
    assert (
        merged.meta["name"] == "base and mine"
        and "1 unused for lack of a velocity" in merged.meta["corrections"][0]
    )
    assert BASE["dm"][0] == 30


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(NAN, 70, 50, 30, 0.2, NAN, 17)], "adds no distance"),
        ([(1, 10, 50, 30, 0.1, 700, 12), (NAN, 10, 50, 30.1, 0.1, 700, 12)], "more than once"),
        ([(NAN, 70, 50, 30, 0.1, 700, 12), (NAN, 70.0001, 50, 30.1, 0.1, 720, 12)], "more than once"),
        ([(1, 200, -50, 25, 0.1, 700, 12)], "adds no distance"),
    ],
)
def test_a_table_that_cannot_be_added_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        with_distances(BASE, table("mine", *rows))


def test_an_error_of_zero_is_a_blank_and_beats_no_precise_distance():
    assert with_distances(BASE, table("mine", (2, 20, 50, 33, 0, 900, 13)))["dm"][1] == 31


def test_distances_in_another_unit_are_refused():
    rows = np.array([(number, 10 * number, 50, 30, 0.3, 700, 12) for number in range(1, 7)])
    with pytest.raises(InputError, match=r"-0\.62 mag"):
        with_distances(table("base", *rows), table("mine", *(rows - np.eye(7)[3] * 0.62)))


def test_a_column_is_named_for_the_catalogue_that_has_it(cf3, kt2017, tmp_path):
    (mine := tmp_path / "mine.csv").write_text("Name,RAJ2000,DEJ2000,D,eDM\nM87,187.7059,12.3911,12,0.02\n")
    sources = Sources([str(cf3), str(mine)], [str(kt2017)], None, None, tmp_path)
    merged = sources.read({"dist": "D [Mpc/h]"}, 0.75)[0]
    assert merged["dm"][merged["pgc"] == 41361].item() == pytest.approx(31.02, abs=0.01)
    with pytest.raises(InputError, match="None of your catalogues has the column Dits"):
        sources.read({"dist": "Dits"}, 0.75)


def test_a_magnitude_is_not_taken_for_another_tables_latitude(tmp_path):
    (path := tmp_path / "y.csv").write_text("glon,glat,dm,e_dm,B,D [kpc]\n10,50,31,0.1,12,5\n")
    assert columns_of(path, {"glat": "b", "dist": "D [Mpc]"}) == {"dist": "D [Mpc]"}
