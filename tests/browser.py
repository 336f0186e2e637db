"""Headless Chromium and Firefox, with no network."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

PATIENCE = 60  # seconds
QUIET = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    *("--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"),
]
PREFERENCES = {
    "marionette.port": 0,  # any free one, which Firefox then writes into its profile
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.w3c_touch_events.enabled": 1,
}


def eventually(look):
    """Return the first true value that a function gives."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"install {names[0]}")


@pytest.fixture(scope="module")
def chromium():
    """One browser for a file's tests. Playwright's event loop must not outlast them."""
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def watched_page(browser):
    """A page that fails the test if a script fails or asks the network for anything."""
    tab, faults = browser.new_page(viewport={"width": 1200, "height": 700}, offline=True, has_touch=True), []
    tab.set_default_timeout(1000 * PATIENCE)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda request: faults.append(request.url) if request.url.startswith("http") else None)
    yield tab
    tab.close()
    assert not faults


@pytest.fixture
def page(chromium):
    with watched_page(chromium) as tab:
        yield tab


class Chromium:
    """What a user does, in the same terms as `Firefox`. Positions are pixels of the viewport."""

    def __init__(self, page):
        self.page, self.protocol = page, page.context.new_cdp_session(page)

    def visit(self, address):
        self.page.goto(address)

    def back(self):
        self.page.go_back()

    def run(self, function, *arguments):
        return self.page.evaluate(f"(values) => ({function})(...values)", arguments)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def hover(self, pixel):
        self.page.mouse.move(*pixel)

    def press(self, first, *others, finger=False):
        """Press at one position, and let go after passing the others."""
        if finger:
            for kind, (x, y) in [("touchStart", first), *(("touchMove", pixel) for pixel in others)]:
                self.protocol.send(
                    "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
                )
            self.page.wait_for_timeout(150 if others else 0)  # a finger at rest does not fling the page
            self.protocol.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        else:
            self.hover(first)
            self.page.mouse.down()
            for pixel in others:
                self.hover(pixel)
            self.page.mouse.up()

    def type(self, text):
        self.page.keyboard.type(text)

    def download(self, pixel):
        with self.page.expect_download() as started:
            self.press(pixel)
        return started.value.path()


class Firefox:
    """Stock Firefox, which Playwright cannot drive, through its own Marionette: WebDriver's commands on a socket."""

    def __init__(self, stream, downloads):
        self.stream, self.downloads = stream, downloads
        self.receive()
        self.send("NewSession", timeouts={"script": 1000 * PATIENCE})

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self.receive()
        assert not error, error
        return result

    def visit(self, address):
        self.send("Navigate", url=address)

    def back(self):
        self.send("Back")

    def run(self, function, *arguments):
        return self.send("ExecuteScript", script=f"return ({function})(...arguments)", args=arguments)[
            "value"
        ]

    def resize(self, width, height):
        around = self.run("() => [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.send("SetWindowRect", width=width + around[0], height=height + around[1])

    def point(self, kind, *steps):
        actions = [
            {"type": step, "button": 0}
            if isinstance(step, str)
            else {"type": "pointerMove", "x": round(step[0]), "y": round(step[1])}
            for step in steps
        ]
        source = {"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": actions}
        self.send("PerformActions", actions=[source])

    def hover(self, pixel):
        self.point("mouse", pixel)

    def press(self, first, *others, finger=False):
        self.point("touch" if finger else "mouse", first, "pointerDown", *others, "pointerUp")

    def type(self, text):
        keys = text.replace("\n", "\ue006")  # WebDriver's Enter
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def download(self, pixel):
        before = set(self.downloads.iterdir())
        self.press(pixel)
        return eventually(
            lambda: next(
                (path for path in set(self.downloads.glob("*.png")) - before if path.stat().st_size), None
            )
        )


@contextmanager
def firefox(folder):
    path = program("firefox-esr", "firefox")
    (downloads := folder / "downloads").mkdir()
    settings = PREFERENCES | {"browser.download.dir": str(downloads)}
    (folder / "user.js").write_text(
        "".join(f"user_pref({json.dumps(item)[1:-1]});\n" for item in settings.items())
    )
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", folder]
    environment = os.environ | {"HOME": str(folder), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with subprocess.Popen(command, env=environment) as process:
        try:
            written = folder / "MarionetteActivePort"
            port = int(eventually(lambda: written.exists() and written.read_text()))
            with (
                socket.create_connection(("127.0.0.1", port), PATIENCE) as link,
                link.makefile("rwb") as stream,
            ):
                yield Firefox(stream, downloads)
        finally:
            process.terminate()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    """One tab of each browser for a file's tests."""
    if request.param == "firefox":
        with firefox(tmp_path_factory.mktemp("firefox")) as tab:
            yield tab
    else:
        with watched_page(request.getfixturevalue("chromium")) as tab:
            yield Chromium(tab)
