"""The report of the smoke run, in a browser."""

from pathlib import Path


def test_the_report_has_every_figure_and_table_with_a_caption(copy, page):
    copy.run("--report", "report.html")
    page.goto((copy.folder / "report.html").as_uri())
    results = page.evaluate(
        "Object.fromEntries(Object.entries(results).map(([path, one]) => [path, one.caption]))"
    )
    products = [
        *copy.results.glob("figures/*.png"),
        *copy.results.glob("tables/*.csv"),
        *copy.results.glob("*.html"),
    ]
    assert {path.name for path in products} == {Path(path).name for path in results}
    assert all(len(caption) > 50 for caption in results.values())
    page.goto((copy.results / "overview.html").as_uri())
    assert "built-in universe" in page.text_content("body") and page.locator("table").count() == 6
