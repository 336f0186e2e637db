"""The report of the smoke run, in a browser."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from browser import watched_page

LONGEST_ADDRESS = 2**21  # that Chromium opens


@pytest.fixture(scope="module")
def report(finished, chromium, tmp_path_factory):
    """The open report of a copy of the run, whose viewer is too long for an address, as a real map's is."""
    run = replace(
        finished, folder=shutil.copytree(finished.folder, tmp_path_factory.mktemp("report") / "run")
    )
    with (run.results / "viewer.html").open("a") as viewer:
        viewer.write(f"<!--{' ' * LONGEST_ADDRESS}-->")
    run.run("--report", "report.html")
    with watched_page(chromium) as page:
        page.goto((run.folder / "report.html").as_uri())
        page.get_by_text("Results", exact=True).click()
        yield page


def show(report, kind, name):
    """Open a result as a reader does, and go back to the list of kinds."""
    report.get_by_text(kind, exact=True).click()
    report.locator("tr", has=report.get_by_text(name, exact=True)).locator("a").first.click()
    report.get_by_text("local", exact=True).click()


def test_the_report_has_every_figure_and_table_with_a_caption(finished, report):
    results = report.evaluate(
        "Object.fromEntries(Object.entries(results).map(([path, one]) => [path, one.caption]))"
    )
    products = [
        *finished.results.glob("figures/*.png"),
        *finished.results.glob("tables/*.csv"),
        *finished.results.glob("*.html"),
    ]
    assert {path.name for path in products} == {Path(path).name for path in results}
    assert all(len(caption) > 50 for caption in results.values())
    show(report, "overview", "overview")
    overview = report.frame_locator("iframe")
    overview.locator("table").nth(5).wait_for()
    assert "built-in universe" in overview.locator("body").text_content()
    assert overview.locator("table").count() == 6
    assert not any("_" in heading for heading in overview.locator("th").all_inner_texts())


def test_the_viewer_works_in_its_pane(report):
    show(report, "overview", "viewer")
    viewer = report.frame_locator("iframe")
    viewer.locator("body[data-ready]").wait_for()
    viewer.locator("#field").select_option("Sample 1")
    assert "Sample 1" in viewer.locator("#readout").inner_text()


def test_a_tall_figure_shows_its_top(report):
    show(report, "figures", "slices")
    (figure := report.locator("img[src^='data:image/png']")).evaluate("image => image.decode()")
    height = round(figure.bounding_box()["height"] / 2)
    report.set_viewport_size({"width": 1200, "height": height})
    assert figure.bounding_box()["height"] > height and figure.bounding_box()["y"] >= 0
