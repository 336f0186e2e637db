import pytest

from darkmap.io.store import write_document
from darkmap.local.results.masses_table import write_masses_table
from darkmap.local.results.performance_table import RANGES, write_performance_table
from darkmap.report.overview import write_overview

pytestmark = pytest.mark.slow
NAME = '"><img src=x> {model}'
MASSES = {"mass": 4.054e13, "mass_median": 3.339e13, "mass_lower_68": 1.347e13, "mass_upper_68": 6.159e13}
MASSES |= {"mass_lower_95": 3.556e12, "mass_upper_95": 1.416e15, "true_mass": 1.957e13}


@pytest.fixture(scope="module")
def overview(tmp_path_factory, provenance):
    """The page of Table 2 and the masses, from their own writers."""
    folder, spread = tmp_path_factory.mktemp("overview"), {"mean": -0.1234, "std": 0.4567}
    baseline = {"cubes": 96, "rms_voxel": 0.4503, "rms_smoothed_log": 0.1024}
    scores = {"fiducial": baseline | {"cube_residual": spread, "ks": dict.fromkeys(RANGES, spread)}}
    for model, found in (scores := scores | {"linear regression": baseline}).items():
        write_document(
            folder / f"{model}.json", {"scores": found}, provenance | {"test": f"cubes of {model}"}
        )
    write_performance_table(
        scores=[folder / f"{model}.json" for model in scores],
        labels=[(model, "survey") for model in scores],
        csv=folder / "table2.csv",
        latex=folder / "table2.tex",
    )
    group = {"group": NAME, "sgx": 1, "distance": 17.88, "radius": 2.0} | MASSES
    write_document(folder / "groups.json", {"groups": [group], "coverage": None}, provenance)
    write_masses_table(masses=folder / "groups.json", csv=folder / "masses.csv", latex=folder / "masses.tex")
    write_document(folder / "metrics.json", {}, provenance)
    write_overview(
        metrics=folder / "metrics.json",
        tables=[folder / "table2.csv", folder / "masses.csv"],
        captions=["Scores.", "Masses."],
        title="A test",
        output=folder / "overview.html",
    )
    return (folder / "overview.html").as_uri()


def test_tables_have_headings_in_words_with_units(page, overview):
    page.goto(overview)
    scores, masses = (
        dict(zip(table.locator("th").all_inner_texts(), table.locator("td").all_inner_texts()))
        for table in page.locator("table").all()
    )
    assert len(scores) == 10 and not any("_" in heading for heading in scores)
    assert scores["Residual [dex]"].split() == ["-0.123", "±", "0.457", "(-0.020", "±", "0.451)"]
    assert page.locator("li").nth(int(scores["Note"]) - 1).inner_text() == "Test cubes: cubes of fiducial."
    assert (masses["Group"], masses["Distance [Mpc/h]"], masses["Radius [Mpc/h]"]) == (NAME, "17.9", "2")
    assert masses["95% interval [10¹² M☉/h]"] == "3.56 to 1420"


def test_no_cell_lies_off_the_screen(page, overview):
    page.goto(overview)
    assert "width=device-width" in page.get_attribute("meta[name=viewport]", "content")
    for width in (1024, 390):
        page.set_viewport_size({"width": width, "height": 800})
        edges = page.locator("td").evaluate_all(
            "cells => cells.map((cell) => cell.getBoundingClientRect().right)"
        )
        assert max(edges) <= width
