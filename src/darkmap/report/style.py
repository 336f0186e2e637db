"""The one look of every figure. Colours stay distinct in greyscale and to colour-blind readers."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogLocator, NullFormatter

from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance
from darkmap.report.credit import credit

PAGE, COLUMN = 7.2, 3.5  # widths in inches
DENSITY_COLOURS, SCATTER_COLOURS, SIGNED_COLOURS = "magma", "cividis", "RdBu_r"
OUTLINE = [withStroke(linewidth=1.6, foreground="black")]
CREDIT_SIZE = 5.5  # points

STYLE: dict[Any, Any] = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=["#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"])
    + cycler(linestyle=["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 2))]),
    "lines.linewidth": 1.1,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "pdf.fonttype": 42,
    "savefig.dpi": 220,
}


@contextmanager
def figure(outputs: Sequence[Path], width: float, height: float, provenance: Provenance) -> Iterator[Figure]:
    """Yield a figure, then add its credit line and save it to each path."""
    with matplotlib.rc_context(STYLE):
        lines = textwrap.wrap(credit(provenance), round(width * 72 / CREDIT_SIZE * 2.2))
        footer = (len(lines) + 1.2) * 1.2 * CREDIT_SIZE / 72
        page = Figure((width, height + footer), layout="constrained")
        share = footer / (height + footer)
        page.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
        yield page
        page.text(
            0.005,
            0.04 / (height + footer),
            "\n".join(lines),
            size=CREDIT_SIZE,
            color="0.3",
            va="bottom",
            parse_math=False,
        )
        for path in outputs:
            with atomic(path) as draft:
                page.savefig(draft, metadata={"Title": credit(provenance), "Subject": json.dumps(provenance)})
            page.set_layout_engine("none")  # one layout serves every format


def plain_log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis of a decade or two at 1, 2 and 5, in plain numbers."""
    axis.set(
        major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter()
    )
