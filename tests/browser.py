"""Headless Chromium, with no network."""

import shutil

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SOFTWARE_GL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


@pytest.fixture
def page():
    """A page that fails the test if a script fails or asks the network for anything."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install chromium")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET + SOFTWARE_GL)
        tab, faults = browser.new_page(viewport={"width": 1200, "height": 1100}, offline=True), []
        tab.set_default_timeout(120_000)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on(
            "request", lambda request: faults.append(request.url) if request.url.startswith("http") else None
        )
        yield tab
        browser.close()
    assert not faults
