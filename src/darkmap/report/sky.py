"""Full-sky panels in Galactic coordinates, with longitude rising to the left."""

from functools import lru_cache
from typing import Any

import healpy
import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import Ellipse

_MOLLWEIDE = healpy.projector.MollweideProj(xsize=900)


def project(longitude: Any, latitude: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the panel's coordinates of directions given in degrees."""
    return _MOLLWEIDE.ang2xy(np.asarray(longitude, float), np.asarray(latitude, float), lonlat=True)


def draw_sky(axes: Axes, nested: np.ndarray, mask_latitude: float, **colours: Any) -> AxesImage:
    """Draw a NESTED map, and the edges of the zone of avoidance."""
    pixels = _pixels(healpy.npix2nside(len(nested)))
    image = axes.imshow(
        nested[pixels], extent=(-2, 2, -1, 1), origin="lower", interpolation="nearest", **colours
    )
    outline = Ellipse((0, 0), 3.98, 1.99, fill=False, linewidth=0.5, transform=axes.transData)
    image.set_clip_path(axes.add_patch(outline))
    for latitude in {-mask_latitude, mask_latitude} - {0}:
        axes.plot(*project([179.9, 180.1], [latitude] * 2), color="0.6", linewidth=0.4, linestyle=(0, (4, 4)))
    axes.set(xlim=(-2.02, 2.02), ylim=(-1.02, 1.02))
    axes.set_axis_off()
    return image


def label_shell(axes: Axes, inner: float, outer: float) -> None:
    """Write a shell's radii to the left of its panel."""
    label = f"{inner:g}\N{EN DASH}{outer:g} Mpc/$h$"
    axes.text(-0.01, 0.5, label, size=7.5, ha="right", va="center", rotation=90, transform=axes.transAxes)


@lru_cache
def _pixels(nside: int) -> np.ndarray:
    pixels = _MOLLWEIDE.projmap(
        np.arange(12.0 * nside**2), lambda *xyz: healpy.vec2pix(nside, *xyz, nest=True)
    )
    return np.where(np.isfinite(pixels), pixels, 0).astype(int)
