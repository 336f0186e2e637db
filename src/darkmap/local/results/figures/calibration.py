"""Whether the posterior samples are distributed as the truth is."""

from pathlib import Path

import numpy as np

from darkmap.io.store import read_document
from darkmap.local.results.figures.bands import draw_by_zone, draw_with_error, wavenumber_axis
from darkmap.local.statistics.intervals import KINDS
from darkmap.local.validation.targets import COVERAGE_TOLERANCE, POWER_TOLERANCE
from darkmap.report.style import PAGE, figure

TARGET = "0.92"


def draw_calibration(*, scores: Path, outputs: list[Path]) -> None:
    """Draw coverage by zone, the samples' spectrum and one-point distribution, and mass recovery."""
    document = read_document(scores)
    zones, found = document["scores"]["zones"], document["scores"]["posterior"]
    kinds = {kind: title for kind, title in KINDS.items() if f"coverage_68_{kind}" in found}
    with figure(outputs, PAGE, 5.0, document.provenance) as page:
        top, bottom = page.subfigures(2, height_ratios=(1.15, 1), squeeze=False)[:, 0]
        coverage, (power, histogram, mass) = top.subplots(), bottom.subplots(1, 3)
        for level, points in COVERAGE_TOLERANCE.items():
            coverage.axhspan(level - points, level + points, color=TARGET, zorder=0)
            series = [
                draw_by_zone(
                    coverage, zones, found, f"coverage_{level}_{kind}", place, len(kinds), f"C{place}"
                )
                for place, kind in enumerate(kinds)
            ]
        coverage.legend(series, kinds.values(), ncols=len(kinds), loc="lower center", bbox_to_anchor=(0.5, 1))
        coverage.set(ylabel="Coverage of 68% and 95% intervals [%]")

        power.fill_between(
            (found["k"][0], found["half_nyquist"]), 1 - POWER_TOLERANCE, 1 + POWER_TOLERANCE, color=TARGET
        )
        for name, label in {"sample": "Samples", "mean": "Mean map"}.items():
            draw_with_error(power, found["k"], found, f"{name}_power_ratio", label)
        wavenumber_axis(power)
        power.set(ylabel=r"$P\,/\,P_{\rm true}$", ylim=(0, max(power.get_ylim()[1], 1.6)))
        power.legend(loc="lower left")

        edges = np.array(found["log_edges"])
        for name, label in {"sample": "Samples", "mean": "Mean map", "true": "Truth"}.items():
            draw_with_error(histogram, (edges[1:] + edges[:-1]) / 2, found, f"{name}_histogram", label)
        histogram.set(
            yscale="log", xlabel=r"$\log_{10}\,\rho/\bar\rho$", ylabel="Share of voxels", ylim=(1e-6, 1)
        )
        histogram.legend(loc="lower left")

        density = np.array(found["binned_sphere_density"], float)
        draw_with_error(mass, density, found, "binned_true_over_predicted", "True over expected")
        draw_with_error(mass, density, found, "binned_mass_scatter", "Scatter [dex]")
        mass.axhline(1, color="0.8", linewidth=0.5, zorder=0)
        mass.set(
            xscale="log",
            xlabel=r"Expected $\rho/\bar\rho$ within 2 Mpc/$h$",
            ylabel="Mass in spheres",
            ylim=(0, 1.6),
        )
        mass.legend(loc="upper left")
