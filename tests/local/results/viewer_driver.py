"""Using the viewer in either browser, and seeing what it draws."""

import re

import numpy as np
from browser import eventually

PLANES = {"slice0": (0, 1), "slice1": (2, 1), "slice2": (0, 2)}
# Notes each script's failure, and the texts and the picture's place that each canvas was last drawn with.
WATCH = """() => {
  window.faults = [];
  addEventListener("error", (event) => faults.push(event.message));
  addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
  const pen = CanvasRenderingContext2D.prototype;
  const watch = (name, note) => {
    const original = pen[name];
    pen[name] = function (...values) { note(this, this.canvas, ...values); original.apply(this, values); };
  };
  watch("scale", (_, canvas) => { canvas.texts = []; window.lastDrawn = canvas; });
  watch("drawImage", (_, canvas, image, ...frame) => { canvas.frame = frame; });
  watch("fillText", (pen, canvas, text, x, y) => {
    const size = pen.measureText(text);
    const box = [x - size.actualBoundingBoxLeft, y - size.actualBoundingBoxAscent,
                 x + size.actualBoundingBoxRight, y + size.actualBoundingBoxDescent];
    canvas.texts.push([text, box]);
  });
}"""
TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(1))))"


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text.replace("\N{MINUS SIGN}", "-"))]


class Viewer:
    def __init__(self, browser):
        self.browser, self.run = browser, browser.run

    def load(self, address):
        self.browser.visit(address)
        eventually(lambda: self.run("() => document.body.dataset.ready"))
        self.run(WATCH)

    def go(self, fragment=""):
        """Follow a link within the page."""
        self.navigate(
            "(fragment) => location.hash = fragment",
            f"#{fragment}&link={self.run('() => performance.now()')}",
        )

    def back(self):
        self.navigate("() => history.back()")

    def navigate(self, function, *arguments):
        self.run(
            "(...values) => new Promise((done) => {"
            f"addEventListener('popstate', () => done(1), {{once: true}}); ({function})(...values); }})",
            *arguments,
        )

    def settle(self):
        self.run(TWO_FRAMES)

    def get(self, selector, expression):
        """Return an expression of the element `it`."""
        return self.run(f"(selector) => ((it) => {expression})(document.querySelector(selector))", selector)

    def choose(self, selector, value):
        self.get(selector, f"(it.value = '{value}', it.dispatchEvent(new Event('change')))")

    def corner(self, selector):
        """Bring an element into view, and return its top left corner and its size."""
        box = self.get(
            selector, "(it.scrollIntoView({block: 'center'}), it.getBoundingClientRect().toJSON())"
        )
        return np.array([box["x"], box["y"]]), np.array([box["width"], box["height"]])

    def middle(self, selector):
        corner, size = self.corner(selector)
        return corner + size / 2

    def pixel(self, panel, position, side=40):
        """Return where an unzoomed slice shows a position."""
        (left, top, size, _), (across, up) = self.get(f"#{panel} canvas", "it.frame"), PLANES[panel]
        within = left + size * (0.5 + position[across] / side), top + size * (0.5 - position[up] / side)
        return self.corner(f"#{panel} canvas")[0] + within

    def texts(self, panel):
        """Return the box of each text in a picture."""
        return dict(self.get(f"#{panel} canvas", "it.texts"))

    def picture(self, panel):
        return self.get(f"#{panel} canvas", "it.toDataURL()")

    def search(self, name):
        """Enter all of a name at once, which is quicker than key by key."""
        self.run(
            "(name) => { const it = document.querySelector('#search'); it.focus(); it.value = name;"
            "it.dispatchEvent(new Event('input')); }",
            name,
        )
        self.browser.type("\n")

    def readout(self):
        """Return the readout's rows by their labels, with its title and its remark."""
        return self.get(
            "#readout",
            "({title: it.firstChild.textContent, remark: it.lastChild.textContent, ...Object.fromEntries("
            "[...it.querySelectorAll('dt')].map((dt) => [dt.textContent, dt.nextSibling.textContent]))})",
        )
