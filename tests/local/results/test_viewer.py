import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from linear_map import FACTORS, GRADIENT, write_map

from darkmap.cli import main

NAME = "</script><img src=x onerror=document.title='run'> $data"
GALAXY = (7.5, 0, 0)  # at 10 Mpc along SGX


def point_at(page, panel, across, up):
    """Move the mouse to a place in a slice, and return the readout."""
    area = page.locator(f"#slice{panel} .nsewdrag").bounding_box()
    page.mouse.move(0, 0)
    before = page.text_content("#readout")
    page.mouse.move(
        area["x"] + area["width"] * (0.5 + across / 40), area["y"] + area["height"] * (0.5 - up / 40)
    )
    page.wait_for_function("text => document.getElementById('readout').textContent != text", arg=before)
    return page.text_content("#readout")


def numbers(readout):
    return [float(text) for text in re.findall(r"(?:SG[XYZ]|:) (-?[\d.]+)", readout)]


@pytest.mark.slow
def test_the_viewer_shows_the_values_of_the_map_and_names_as_text(page, tmp_path, provenance):
    write_map(tmp_path, provenance | {"catalog": NAME})
    row = {"Name": NAME, "SGL": 0, "SGB": 0, "DM": 30, "e_DM": 0.1, "Vgsr": 700, "Bmag": 10}
    pd.DataFrame([row]).to_csv(tmp_path / "one.csv", index=False)
    arguments = ["view", tmp_path, "--catalog", tmp_path / "one.csv", "-o", tmp_path / "viewer.html"]
    assert CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
    page.goto((tmp_path / "viewer.html").as_uri())
    page.wait_for_selector("body[data-ready]")

    assert point_at(page, 0, *GALAXY[:2]).startswith(NAME)
    assert NAME in page.text_content("#credit") and page.title() != "run"
    assert "Virgo" in page.text_content("#slice0")

    # Slice 27 is centred on 14.375.
    for panel, place in enumerate(
        [(-10.625, 5.625, 14.375), (14.375, 5.625, -10.625), (-10.625, 14.375, 5.625)]
    ):
        page.locator("input[type=range]").nth(panel).fill("27")
        expected = [*place, 2 + GRADIENT @ place]
        assert numbers(point_at(page, panel, -10.6, 5.6)) == pytest.approx(expected, abs=0.01)
    page.select_option("#field", "Sample 2")
    *place, value = numbers(point_at(page, 0, 3.1, 3.1))
    assert value == pytest.approx(FACTORS[1] * (2 + GRADIENT @ place), rel=0.01)
    page.select_option("#field", "Uncertainty")
    assert numbers(point_at(page, 0, 3.1, -3.1))[-1] == pytest.approx(np.log10(1.68 / 0.32) / 2, abs=0.002)

    eye = "document.getElementById('solid').layout.scene.camera.eye.x"
    area, before = page.locator("#solid").bounding_box(), page.evaluate(eye)
    page.mouse.move(area["x"] + 200, area["y"] + 200)
    page.mouse.down()
    page.mouse.move(area["x"] + 320, area["y"] + 200, steps=3)
    page.mouse.up()
    page.wait_for_function(f"Math.abs({eye} - {before}) > 0.1")
