"""What all maps of one analysis share, and the checks that a map does."""

import math
from collections.abc import Sequence

from darkmap.errors import InputError
from darkmap.io.convergence import Convergence
from darkmap.settings import Settings

REDSHIFT_TOLERANCE, PIXEL_TOLERANCE = 0.02, 0.01
PAPER_PIXEL = 300 / 2048  # arcminutes
FURTHEST = 6  # a greater number in a name is more likely a redshift without its point


class Geometry(Settings):
    """The size, scale and source redshifts of a line of sight's maps."""

    shape: tuple[int, int]
    pixel: float
    """In arcminutes."""
    redshifts: tuple[float, ...]
    bin_noise: tuple[float, ...] = ()
    """If the maps are a survey's bins, with those mean redshifts: each one's noise in a pixel of the paper's size."""

    def require(self, found: Convergence, pixel: float, reference: str) -> None:
        """Refuse a map of another size or scale than `reference` has."""
        if not math.isclose(pixel, self.pixel, rel_tol=PIXEL_TOLERANCE):
            raise InputError(
                f"{found.path} has pixels of {pixel:.4g} arcmin, but {reference} has {self.pixel:.4g}. "
                "Resample the maps to one pixel scale."
            )
        if found.image.shape != self.shape:
            raise InputError(
                f"{found.path} has {found.image.shape} pixels, but {reference} has {self.shape}. "
                "Cut the maps to one size."
            )


def pixel_of(found: Convergence, stated: float | None, remedy: str) -> float:
    """Return the pixel scale from the header or the user, who must agree."""
    if found.pixel and stated and not math.isclose(found.pixel, stated, rel_tol=PIXEL_TOLERANCE):
        raise InputError(
            f"{found.path} says that its pixels are {found.pixel:.4g} arcmin, but {stated:.4g} was stated. Mend one."
        )
    if not (pixel := stated or found.pixel):
        raise InputError(
            f"{found.path} does not state its pixel scale (as ANGLE if it is square, or as CDELT1), "
            f"or states two. {remedy}"
        )
    return pixel


def redshift_of(found: Convergence, stated: float | None, remedy: str) -> float:
    """Return the source redshift from the header or the user, who must agree."""
    if found.redshift and stated and abs(found.redshift - stated) > REDSHIFT_TOLERANCE:
        raise InputError(
            f"{found.path} says that its sources are at z = {found.redshift:g}, but {stated:g} was stated. Mend one."
        )
    if not (redshift := stated or found.redshift) or not 0 < redshift < math.inf:
        raise InputError(f"{found.path} does not state a positive source redshift (as Z or ZS). {remedy}")
    if redshift > FURTHEST and not found.redshift:
        raise InputError(
            f"{found.path} is taken to be at z = {redshift:g}, which its header does not confirm. {remedy}"
        )
    return redshift


def plane_of(redshift: float, redshifts: Sequence[float]) -> int | None:
    """Return which of the redshifts it is, if any."""
    distance, plane = min(
        ((abs(redshift - one), index) for index, one in enumerate(redshifts)), default=(1, 0)
    )
    return plane if distance <= REDSHIFT_TOLERANCE else None
