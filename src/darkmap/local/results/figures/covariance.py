"""The angular covariance of each shell, with its exponential fit."""

from pathlib import Path

import numpy as np

from darkmap.io.store import read_document
from darkmap.report.style import COLUMN, figure


def draw_covariance(*, summary: Path, outputs: list[Path]) -> None:
    """Draw each curve over its value at zero separation."""
    facts = read_document(summary)
    separation = np.array(facts["curves"]["separation"])
    with figure(outputs, COLUMN, 3.0, facts.provenance) as page:
        axes = page.subplots()
        for shell, curve in zip(facts["shells"], facts["curves"]["covariance"]):
            if angle := shell["covariance_angle"]:
                label = (
                    "{:g}\N{EN DASH}{:g} Mpc/$h$".format(*shell["radii"])
                    + rf", $\delta\theta_0 = {angle:.1f}^\circ$"
                )
                (line,) = axes.plot(separation, np.divide(curve, curve[0]), label=label)
                fit = shell["covariance_height"] / curve[0] * np.exp(-separation / angle)
                axes.plot(separation, fit, "-", color=line.get_color(), linewidth=0.5, alpha=0.6)
        axes.plot(
            [], [], "-", color="0.5", linewidth=0.5, label=r"Fits of $\exp(-\delta\theta/\delta\theta_0)$"
        )
        axes.set(xlabel=r"Separation $\delta\theta$ [degrees]", ylabel=r"$C(\delta\theta)\,/\,C(0)$")
        axes.set(yscale="log", ylim=(0.02, 1.5), xlim=(0, separation[-1]))
        axes.legend(loc="upper right")
