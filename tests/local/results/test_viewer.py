"""The viewer, as Chromium and Firefox show it."""

from itertools import combinations

import matplotlib
import numpy as np
import pandas as pd
import pytest
from browser import Firefox, eventually
from click.testing import CliRunner
from local.results.viewer_driver import PLANES, Viewer, numbers
from matplotlib.image import imread

from darkmap.cli import main
from darkmap.local.maps.landmarks import CLUSTERS, GROUPS
from darkmap.local.query import Map
from darkmap.local.results import viewer_places

pytestmark = pytest.mark.slow
in_one_browser = pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # where only the data differ
DESKTOP, PHONE = (1200, 700), (390, 780)
ROUNDING = 0.015  # of the packed densities, and then to three digits


def written(folder, output, *options):
    arguments = map(str, ["view", folder, "-o", output, *options])
    assert CliRunner().invoke(main, list(arguments), catch_exceptions=False).exit_code == 0
    return output.as_uri()


@pytest.fixture(scope="module")
def address(nested_map):
    return written(nested_map, nested_map / "viewer.html")


@pytest.fixture(scope="module")
def found(nested_map):
    return Map(nested_map)


@pytest.fixture
def opened(browser):
    """The tab, as the last test left it."""
    browser.resize(*DESKTOP)
    browser.hover((1, 1))
    yield Viewer(browser)
    assert not browser.run("() => window.faults")


@pytest.fixture
def viewer(opened, address):
    """The nested map's page at its defaults, with every picture drawn under watch."""
    if not opened.run("(address) => window.faults && location.href.startsWith(address)", address):
        opened.load(address)
        opened.go("hide=flow")
    opened.go()
    return opened


def assert_agrees(readout, found, position, limits=("68",)):
    answer = found.at(position).iloc[0]
    assert numbers(readout["SGX, Y, Z"]) == pytest.approx(position, abs=0.006)
    distances = numbers(readout["Distance"])
    assert [distances[0] * found.h, distances[-1]] == pytest.approx([answer["distance"]] * 2, abs=0.051)
    expected = {"Mean": [answer["density"]], "Median": [answer["density_median"]]}
    expected |= {
        f"{n}% interval": [answer[f"density_lower_{n}"], answer[f"density_upper_{n}"]] for n in limits
    }
    for label, values in expected.items():
        assert numbers(readout[label]) == pytest.approx(values, rel=ROUNDING), label
        assert "\N{ALMOST EQUAL TO}" not in readout[label]
    flow = numbers(readout["Flow"]) + numbers(readout["Radial flow"])
    assert flow == pytest.approx(answer[["v_sgx", "v_sgy", "v_sgz", "v_radial"]].tolist(), abs=1.5)


def test_every_level_reads_as_a_query_does(viewer, found):
    for side, panel, centre, finest in [
        (192, "slice0", (-63, 45, 3), 192),
        (40, "slice1", (0.625, 13.125, -8.125), 40),
        (10, "slice2", (2.34375, 0.15625, -1.71875), 10),
        (40, "slice0", (-2.65625, -2.96875, 0.15625), 10),
    ]:
        viewer.go(f"cube={side}&hide=galaxies,groups")
        pixel = viewer.pixel(panel, centre, side)
        viewer.browser.hover(pixel)
        assert_agrees(readout := viewer.readout(), found, centre)
        assert f"cube of {finest} Mpc/h" in readout["remark"]
    viewer.browser.hover((1, 1))
    viewer.go("at=18.1,3,3")
    assert numbers(viewer.readout()["Mean"]) == pytest.approx(found.at([18.1, 3, 3])["density"], rel=ROUNDING)
    assert viewer.readout()["Median"].startswith("\N{ALMOST EQUAL TO}")


def test_slices_and_their_arrows_show_the_map(viewer, found):
    centre, colours = (
        (-3.125, 9.375, -1.875),
        matplotlib.colormaps["magma"](np.arange(256), bytes=True)[:, :3],
    )
    viewer.go("at=-3.125,9.375,-1.875&hide=galaxies,groups,flow")
    for panel, (across, _) in PLANES.items():
        place = np.add(centre, 2.5 * np.eye(3)[across])  # clear of the mark
        x, y = viewer.pixel(panel, place) - viewer.corner(f"#{panel} canvas")[0]
        seen = viewer.get(f"#{panel} canvas", f"[...it.getContext('2d').getImageData({x}, {y}, 1, 1).data]")
        shade = np.abs(colours - np.array(seen[:3])).sum(axis=1).argmin() / 256
        voxel = found.density[tuple(np.int_(place / 1.25 + 16))]
        assert -1.2 + 3.7 * shade == pytest.approx(np.log10(voxel), abs=0.06)
    without = viewer.picture("slice0")
    viewer.browser.press(viewer.middle("#flow"))
    assert viewer.picture("slice0") != without and "Flow less its mean" in viewer.texts("slice0")


def test_a_ring_reads_its_group_and_not_a_galaxy_within_it(viewer, found):
    for position in (found.group("Virgo"), found.group("PGC41000")):
        viewer.browser.hover(viewer.pixel("slice0", position))
        assert_agrees(readout := viewer.readout(), found, found.group("Virgo"), ("68", "95"))
        assert readout["title"] == "Virgo"
    assert "\N{PLUS-MINUS SIGN} 0.8 Mpc" in readout["Distance"]
    viewer.go("hide=groups")
    assert viewer.readout()["title"] == "PGC 41000"


def test_any_common_name_finds_what_a_query_finds(viewer, found):
    names = ["M87", "Messier 87", "NGC 4486", "ngc4486", "PGC 41361", "Virgo", "Cen A", "Centaurus A", "Coma"]
    for name in [*names, "Andromeda Galaxy", "Sombrero", "Whirlpool", "ugc 7", "Perseus-Pisces"]:
        viewer.search(name)
        assert_agrees(viewer.readout(), found, found.group(name), ("68", "95"))
    assert viewer.get("#cube", "it.value") == "192" and "Perseus" in viewer.texts("slice1")
    viewer.search("Distant")
    readout = viewer.readout()
    assert "outside the map" in readout["remark"] and "Mean" not in readout
    assert numbers(readout["Distance"])[0] == 400
    viewer.search("Nowhere")
    assert "no galaxy or group named Nowhere" in viewer.get("#suggestions", "it.textContent")
    viewer.search("")
    viewer.browser.type("whi")
    viewer.browser.press(viewer.middle("#suggestions button"))
    assert "M51" in viewer.readout()["title"]


def test_the_readout_follows_the_field_under_a_resting_pointer(viewer, found):
    viewer.browser.hover(viewer.pixel("slice0", centre := (9.375, -5.625, 0.625)))
    viewer.choose("#field", "sample_2")
    assert_agrees(readout := viewer.readout(), found, centre)
    assert float(readout["Sample 2"]) == pytest.approx(found.samples["density"][1, 23, 11, 16], rel=0.08)
    viewer.choose("#field", "uncertainty")
    assert_agrees(readout := viewer.readout(), found, centre)
    lower, upper = numbers(readout["68% interval"])
    assert numbers(readout["Uncertainty"]) == pytest.approx([np.log10(upper / lower) / 2], abs=0.01)
    assert "Sample 2" not in readout


def test_the_3d_view_reads_the_surface_that_it_draws(viewer, found):
    viewer.go("hide=galaxies,groups&turn=0,90")
    mean, (corner, (width, _)) = viewer.picture("solid"), viewer.corner("#solid canvas")
    virgo = found.group("Virgo")
    viewer.browser.hover(corner + width / 2 + virgo[:2] * [1, -1] * width / 63)
    position = numbers((readout := viewer.readout())["SGX, Y, Z"])
    assert position[:2] == pytest.approx(virgo[:2], abs=1) and 2 < position[2] - virgo[2] < 6
    assert viewer.get("#solid h2", "it.textContent").startswith("Mean") and "Sample 1" not in readout
    viewer.choose("#field", "sample_1")
    assert viewer.get("#solid h2", "it.textContent").startswith("Sample 1") and "Sample 1" in viewer.readout()
    assert viewer.picture("solid") != mean


def test_the_cube_turns_and_has_a_legend_and_labels_that_never_overprint(viewer):
    before, start = viewer.picture("solid"), viewer.middle("#solid canvas")
    viewer.browser.press(start, np.add(start, (40, 0)), np.add(start, (80, 20)))
    assert viewer.picture("solid") != before and "turn=-65,32" in viewer.run("() => location.hash")
    for fragment in ("turn=0,90", "turn=100,5", "cube=192"):
        viewer.go(fragment)
        texts = viewer.texts("solid")
        assert len(texts.keys() & (GROUPS | CLUSTERS)) >= 4
        assert sum(text.endswith("cosmic mean") for text in texts) == 2
        for (one, a), (other, b) in combinations(texts.items(), 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (fragment, one, other)


def test_the_observer_appears_only_in_slices_through_it(viewer):
    assert all("Observer" in viewer.texts(panel) for panel in PLANES)
    corner, size = viewer.corner("#slice0 input")
    viewer.browser.press(corner + size * [0.99, 0.5])
    assert numbers(viewer.get("#slice0 h2", "it.textContent")) == pytest.approx([19.375], abs=0.01)
    assert ["Observer" in viewer.texts(panel) for panel in PLANES] == [False, True, True]


@in_one_browser
def test_a_garbled_address_gives_the_defaults(viewer):
    before = viewer.readout(), viewer.picture("slice0")
    viewer.go("cube=7&show=constructor&at=1,x,3&zoom=0&turn=1&name=%&galaxy=1e9")
    assert (viewer.readout(), viewer.picture("slice0")) == before


def test_a_picture_is_saved_with_its_title_and_credit(viewer):
    picture = imread(viewer.browser.download(viewer.middle("#slice0 button")), "png")
    assert picture.shape[1] == 1600 and picture[400:1200, 400:1200, 0].std() > 0.05
    texts = " ".join(text for text, _ in viewer.run("() => lastDrawn.texts"))
    assert all(part in texts for part in ("mean: SGZ = 0.00 Mpc/h", "Virgo", "Simulation: a test box"))


def test_names_stay_text(viewer, hostile):
    viewer.browser.press(viewer.pixel("slice0", (12, -12, 0)))
    assert viewer.readout()["title"] == hostile and hostile in viewer.get("footer", "it.textContent")
    viewer.search(hostile[:20])
    assert viewer.run("() => [document.title, document.images.length]") == ["The local dark matter", 0]
    policy = viewer.get("meta[http-equiv]", "it.content")
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_a_phone_reads_by_a_tap_and_scrolls_by_a_swipe(viewer, found):
    viewer.browser.resize(*PHONE)
    viewer.settle()
    for position, title in [((9.375, -5.625, 0.625), "Centre of a voxel"), (found.group("Virgo"), "Virgo")]:
        viewer.browser.press(viewer.pixel("slice0", position), finger=True)
        assert_agrees(readout := viewer.readout(), found, position)
        assert readout["title"] == title
    width, height = viewer.run("() => [innerWidth, innerHeight]")
    assert viewer.get("html", "it.scrollWidth") <= width <= 500  # no window of Firefox is narrower
    for box in viewer.get(
        "#readout", "[...it.querySelectorAll('dd')].map((dd) => dd.getBoundingClientRect().toJSON())"
    ):
        assert box["right"] <= width and box["top"] >= 0 and box["bottom"] <= height

    start = viewer.middle("#solid canvas")
    viewer.browser.press(start, *(np.add(start, (20 * step, 0)) for step in range(1, 5)), finger=True)
    before = viewer.run("() => location.hash")
    assert "turn=-65," in before
    for panel in ("solid", "slice0"):
        assert viewer.get(f"#{panel} canvas", "getComputedStyle(it).touchAction") in (
            "manipulation",
            "pan-y pinch-zoom",
        )
        if not isinstance(viewer.browser, Firefox):  # whose simulated touches never scroll
            start, top = viewer.middle(f"#{panel} canvas"), viewer.run("() => scrollY")
            viewer.browser.press(
                start, *(np.add(start, (0, -30 * step)) for step in range(1, 5)), finger=True
            )
            assert eventually(lambda top=top: viewer.run("() => scrollY") > top + 50)
            assert viewer.run("() => location.hash") == before


def test_back_and_the_address_restore_controls_and_pictures_together(viewer):
    mean = viewer.picture("slice0")
    viewer.choose("#field", "sample_1")
    sample = viewer.picture("slice0")
    viewer.back()
    assert viewer.get("#field", "it.value") == "mean" and viewer.picture("slice0") == mean != sample

    viewer.search("M51")
    for control, value in {"#field": "sample_1", "#cube": 10, "#zoom": 2}.items():
        viewer.choose(control, value)
    viewer.browser.press(viewer.middle("#flow"))

    def shown():
        controls = "[...it.querySelectorAll('select, input')].map((one) => [one.value, one.checked])"
        return viewer.get("body", controls), viewer.readout(), viewer.picture("slice2")

    before = shown()
    viewer.browser.visit("about:blank")
    viewer.browser.back()
    eventually(lambda: viewer.browser.run("() => document.body?.dataset.ready"))
    assert shown() == before and "NGC5194" in before[1]["title"]


@in_one_browser
def test_a_mock_without_samples_has_a_mean_and_no_named_groups(opened, quick_mock):
    opened.load(written(quick_mock, quick_mock / "viewer.html") + "#at=9,-5,3")
    readout = opened.readout()
    assert numbers(readout["Mean"]) == pytest.approx(Map(quick_mock).at([9, -5, 3])["density"], rel=ROUNDING)
    assert "Median" not in readout and opened.get("#field", "it.length") == 1
    opened.go()
    assert "Virgo" not in opened.texts("slice0") and not opened.get("#groups", "it.checkVisibility()")


@in_one_browser
def test_a_map_of_format_1_reads_as_a_query_does(opened, stored, tmp_path):
    opened.load(written(stored / "map", tmp_path / "viewer.html"))
    assert_agrees(opened.readout(), Map(stored / "map"), (0, 0, 0), ("68", "95"))
    assert opened.get("#cube", "it.length") == 1


@in_one_browser
def test_a_catalogue_adds_names_and_galaxies_and_many_samples_are_not_all_read(
    opened, found, tmp_path, monkeypatch
):
    rows = {
        "PGC": [41000, 5],
        "Name": ["Renamed", "Added"],
        "SGL": 0,
        "SGB": 0,
        "DM": 30,
        "e_DM": 0.1,
        "Vgsr": 700,
    }
    pd.DataFrame(rows).to_csv(tmp_path / "two.csv", index=False)
    monkeypatch.setattr(viewer_places, "MOST_SAMPLES", 9)
    opened.load(written(found.folder, tmp_path / "viewer.html", "--catalog", tmp_path / "two.csv"))
    for name, position in {
        "Renamed": found.group("PGC41000"),
        "Added": (7.5, 0, 0),
        "M87": found.group("M87"),
    }.items():
        opened.search(name)
        assert numbers(opened.readout()["SGX, Y, Z"]) == pytest.approx(position, abs=0.006)
    assert "first 9 of 19 samples" in opened.readout()["remark"]
